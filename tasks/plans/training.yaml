# Faults to train a localiser on before it meets a real recording: those that chaos tools inject, in many sizes, and
# four in code. They are short and close together, so most cases have an earlier fault in view. Any topology will do.
# Each seed and topology draws a site of its own from the ranges.
topology: online-boutique
duration: 12h
seed: 4
traffic_range: [0.02, 1]
monitoring:
  scrape_interval: [15s, 1m]
  noise: [0.05, 0.5]
  sampled_requests: [20, 120]
  gaps: [0, 0.25]
  untraced: [0, 0.15]
  unlogged: [0, 0.15]
  logging_steps: [0.5, 1]
  logging_delays: [0, 0.8]
  logging_calls: [0, 0.8]
  call_metrics: 0.7
  span_statuses: 0.5
  store_spans: 0.3
campaigns:
  - count: 96
    behaviors:
      cpu_stress: {load: [50, 100]}
      memory_stress:
      pod_failure:
      network_delay: {latency: [50ms, 1s]}
      network_loss: {loss: [5, 40]}
      cpu_spike:
      bad_deployment:
      bad_payload:
      early_return: {percent: [50, 100]}
    duration: [2m, 4m]
    start: 5m
    gap: 3m
