# Services with two Kafka clusters, six consumer groups and a schema registry.
family: kafka
difficulty: hard
max_steps: 20
recipe:
  generated_share: 1
  generated_sizes: [10, 14]
  annex: kafka
  faults:
    broker_oom: 1
    isr_churn: 1
    poison_message: 1
    rebalance_storm: 1
    silent_lag: 1
    zombie_consumer: 1
    fenced_producer: 2
    retry_amplification: 2
    schema_mismatch: 2
    topic_sprawl: 2
  false_alarms: 0.1
  decoys:
    - {chance: 1, dispensable_only: true}
    - {chance: 0.8, dispensable_only: true}
    - {faults: [bad_deployment, cert_expired, crash_loop], chance: 0.7, dispensable_only: true}
    - {faults: [background_work], chance: 0.8}
  quirks: 1.5
  held_out:
    faults: {rebalance_storm: revision, topic_sprawl: config}
    wordings: 0.3
