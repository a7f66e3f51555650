# Any cause, anywhere in the classic shop.
family: services
difficulty: easy
max_steps: 10
recipe:
  topologies: [classic]
  faults:
    - bad_deployment
    - bad_payload
    - cache_pollution
    - canary_misconfiguration
    - cert_expired
    - chatty_caller
    - clock_skew
    - connection_pool_exhausted
    - cpu_spike
    - cpu_stress
    - crash_loop
    - credential_rejected
    - deadlock
    - disk_full
    - expensive_query
    - heavy_requests
    - lock_contention
    - long_transaction
    - memory_eviction
    - memory_leak
    - memory_stress
    - network_delay
    - network_loss
    - pod_failure
    - rate_limit_exceeded
    - short_timeout
    - slow_query
    - thread_pool_exhausted
    - traffic_surge
    - write_flood
  held_out:
    faults: {memory_leak: config, cpu_spike: revision, network_delay: config, disk_full: disk, cert_expired: credential, long_transaction: config}
    wordings: 0.3
