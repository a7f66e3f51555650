# Two faults at once. Mending either leaves users hurt by the other.
family: classic
difficulty: expert
max_steps: 25
topology: classic
causes:
  - {service: redis-cache, fault_type: connection_pool_exhausted, seat: process, levers: {thread_leak: [2, 3]}}
  - {service: auth-service, fault_type: bad_deployment, seat: revision}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
