# A leak grows with the requests that complete, and hardly any do while the database is slow. Once that is
# mended users recover, the heap fills over the next minutes, and they are hurt again.
family: classic
difficulty: expert
max_steps: 50
topology: classic
causes:
  - {service: postgres-db, fault_type: slow_query, seat: revision, levers: {cpu_work: [60, 80]}}
  - {service: order-service, fault_type: memory_leak, seat: process, levers: {memory_leak: [0.1, 0.13]}}
decoys:
  - {fault_type: background_work, among: [auth-service, notification-service]}
