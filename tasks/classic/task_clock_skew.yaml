# A release broke time synchronisation, and good tokens look expired.
family: classic
difficulty: hard
max_steps: 20
topology: classic
causes:
  - {service: auth-service, fault_type: clock_skew, seat: revision}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service, redis-cache]}
