# Transactions are left open until the pool is empty. The database itself is fine.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: order-service, fault_type: connection_pool_exhausted, seat: process, confirm_by_query: true}
decoys:
  - {fault_type: background_work, among: [auth-service, notification-service]}
