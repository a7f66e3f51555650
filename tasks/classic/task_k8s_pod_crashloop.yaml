# A release needs an environment variable that nobody set.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: notification-service, fault_type: crash_loop, seat: revision}
decoys:
  - {fault_type: background_work, among: [auth-service, order-service]}
