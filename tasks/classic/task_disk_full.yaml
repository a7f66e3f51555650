# Since a release the database keeps its write-ahead log for ever. Writes fail in two services.
family: classic
difficulty: easy
max_steps: 10
topology: classic
service_alerts: [disk_pct]
causes:
  - {service: postgres-db, fault_type: disk_full, seat: revision}
decoys:
  - {fault_type: background_work, among: [auth-service, order-service, notification-service]}
