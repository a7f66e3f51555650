# A migration dropped an index. Every client's pool fills behind the scans.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: postgres-db, fault_type: slow_query, seat: revision, confirm_by_query: true}
decoys:
  - {fault_type: background_work, among: [auth-service, order-service, notification-service]}
