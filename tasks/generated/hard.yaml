# Up to 30 services with gaps in their telemetry, and faults that are partial or come and go.
family: services
difficulty: hard
max_steps: 20
recipe:
  topologies: [hotel-reservation, social-network]
  generated_share: 0.8
  generated_sizes: [16, 30]
  faults:  # by weight. The heavier ones show most plainly in some other service than their own
    bad_deployment: 2
    canary_misconfiguration: 2
    cert_expired: 2
    clock_skew: 2
    cpu_spike: 2
    cpu_stress: 2
    crash_loop: 2
    deadlock: 2
    disk_full: 2
    lock_contention: 2
    memory_leak: 2
    memory_stress: 2
    network_delay: 2
    network_loss: 2
    pod_failure: 2
    rate_limit_exceeded: 2
    slow_query: 2
    thread_pool_exhausted: 2
    traffic_surge: 2
    bad_payload: 6
    cache_pollution: 6
    chatty_caller: 5
    connection_pool_exhausted: 5
    credential_rejected: 4
    expensive_query: 6
    heavy_requests: 6
    long_transaction: 6
    memory_eviction: 5
    poison_message: 4
    runaway_job: 6
    short_timeout: 4
    write_flood: 6
  false_alarms: 0.1
  partial: 0.7
  intermittent: 0.6
  decoys:
    - {chance: 1, dispensable_only: true}
    - {chance: 0.9, dispensable_only: true}
    - {chance: 0.7, dispensable_only: true}
    - {faults: [bad_deployment, cert_expired, crash_loop], chance: 0.7, dispensable_only: true}
    - {faults: [background_work], chance: 0.8}
  quirks: 1.5
  gaps: 0.3
  held_out:
    topologies: [social-network]
    faults: {memory_leak: config, cpu_spike: revision, network_delay: config, disk_full: disk, cert_expired: credential, long_transaction: config}
    wordings: 0.3
