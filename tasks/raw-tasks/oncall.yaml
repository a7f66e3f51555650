# Up to four causes in a large system, hard for the reasons that real incidents are. See docs/oncall.md.
family: raw-task
difficulty: expert
max_steps: 100
traffic: [0.72, 0.85]  # which leaves room for a peak
raw:
  generated_share: 1
  generated_sizes: [30, 150]
  changes: {harmless_rollout: 2, harmless_edit: 3}
  changes_each: [4, 8]
  nuisances: [harmless_failure]
  hardness:
    dials:
      report: 0.7
      false_alarm: 0.08
      overlap: 0.9
      pair: 0.12
      latent: 0.6
      metastable: 0.12
      partial: 0.3
      intermittent: 0.7
      creeping: 0.3
      cold_start: 0.6
      rival: 0.9
      stacked: 0.5
      hazard: 0.3
      reconciler: 0.5
      disturbance: 0.9
      blind_spot: 0.7
    held_out_together:
      - [pair, reconciler]
      - [hazard, reconciler]
      - [metastable, blind_spot]
      - [partial, blind_spot]
      - [false_alarm, blind_spot]
    history: 0.5
    disturbances: [passing_trouble]
    lookalikes:
      chatty_service: 2
      costly_queries: 2
      long_transactions: 2
      cache_churn: 1
      slow_code: 2
      pauses: 2
      wrong_answers: 2
      tenant_errors: 2
      zone_errors: 1
      heavy_requests_to_one_route: 2
      slow_leak: 1
      heavy_tool: 2
      node_agent: 1
  faults:
    chatty_service: 2
    costly_queries: 3
    long_transactions: 4
    cache_churn: 2
    slow_code: 3
    pauses: 5
    wrong_answers: 4
    tenant_errors: 3
    zone_errors: 3
    heavy_requests_to_one_route: 3
    slow_leak: 1
    heavy_tool: 3
    node_agent: 2
    deadline_meets_slower_peer: 3
    label_meets_policy: 2
    storm_after_a_stall: 4
    session_outlives_its_job: 1
    unread_address: 1
    certificate_runs_out: 1
