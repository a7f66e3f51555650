# A hot loop in token validation pins the CPU, and nobody can sign in.
family: classic
difficulty: easy
max_steps: 10
topology: classic
service_alerts: [cpu_pct]
causes:
  - {service: auth-service, fault_type: cpu_spike, seat: process}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
