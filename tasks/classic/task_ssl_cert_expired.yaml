# A release shipped an expired certificate.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: order-service, fault_type: cert_expired, seat: revision}
decoys:
  - {fault_type: background_work, among: [auth-service, notification-service]}
