summary: Followers keep falling out of sync, so partitions have too few replicas to take a write.
signature: A broker refuses a share of writes; partitions are under-replicated and in-sync sets keep shrinking.
forms:
  - kinds: [broker]
    seats: [node, config]
    levers: {replica_lag: [0.3, 0.6]}
changes:
  config:
    - Lower replica.lag.time.max.ms to spot slow followers sooner
    - Throttle replication traffic between brokers
    - Cut the replica fetcher threads to one
runbook:
  signs: [own_errors]
  kinds: [broker]
  words: [replica, follower]
  remedies: [failover, revert_config]
