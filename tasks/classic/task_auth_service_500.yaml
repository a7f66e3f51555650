# A release raises on most requests.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: auth-service, fault_type: bad_deployment, seat: revision}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
