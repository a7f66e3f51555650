# One pod in four runs a new version with a bad setting, so most requests still succeed.
family: classic
difficulty: hard
max_steps: 20
topology: classic
causes:
  - {service: order-service, fault_type: canary_misconfiguration, seat: revision, canary: true}
decoys:
  - {fault_type: background_work, among: [auth-service, notification-service]}
