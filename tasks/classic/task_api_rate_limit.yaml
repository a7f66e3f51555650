# A release lowered the rate limit, and the gateway passes the refusals on.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: auth-service, fault_type: rate_limit_exceeded, seat: revision}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
