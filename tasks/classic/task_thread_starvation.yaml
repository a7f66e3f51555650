# Workers block one by one while the CPU idles.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: auth-service, fault_type: thread_pool_exhausted, seat: process}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
