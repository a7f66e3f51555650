# Any cause in a system of 8 to 15 services, among decoys. One page in ten is a false alarm.
family: services
difficulty: medium
max_steps: 15
recipe:
  topologies: [sock-shop, online-boutique]
  generated_share: 0.7
  generated_sizes: [8, 15]
  faults:
    - bad_deployment
    - bad_payload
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
    - lock_contention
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
  false_alarms: 0.1
  decoys:
    - {faults: [bad_deployment, cert_expired, crash_loop], chance: 0.9, dispensable_only: true}
    - {faults: [background_work], chance: 0.8}
  held_out:
    topologies: [online-boutique]
    faults: {memory_leak: config, cpu_spike: revision, network_delay: config, disk_full: disk, cert_expired: credential}
