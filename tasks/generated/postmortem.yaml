# Outages from public postmortems, each placed anew. The obvious action makes most of them worse.
family: postmortem
difficulty: hard
max_steps: 24
recipe:
  generated_share: 1
  generated_sizes: [20, 30]
  faults:
    - blocked_migration
    - cold_cache
    - crashing_message
    - flapping_config
    - lossy_downscaling
    - poison_data
    - replica_resync
    - retry_storm
    - reused_flag
    - thread_limit
  false_alarms: 0.1
  decoys:
    - {chance: 0.8, dispensable_only: true}
    - {faults: [crash_loop, network_loss, cpu_stress, thread_pool_exhausted, bad_payload], chance: 0.9, dispensable_only: true}
    - {faults: [bad_deployment, cert_expired, crash_loop], chance: 0.7, dispensable_only: true}
    - {faults: [background_work], chance: 0.8}
  quirks: 1.5
  held_out:
    wordings: 0.3
