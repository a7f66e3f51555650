# The heap fills, and collection pauses grow.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: notification-service, fault_type: memory_leak, seat: process}
decoys:
  - {fault_type: background_work, among: [auth-service, order-service]}
