# Sessions in the database block each other. It is order-service that logs the failed writes.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: postgres-db, fault_type: deadlock, seat: process, confirm_by_query: true}
decoys:
  - {fault_type: background_work, among: [order-service]}
