# MicroServo's second scenario: one day and 12 stress faults. Targets, sizes and lengths are ours.
topology: online-boutique
duration: 1d
seed: 2
monitoring: {logging_delays: 0}  # Few real programs log that they are slow.
campaigns:
  - count: 12
    behaviors: [cpu_stress, memory_stress]
    pods: 0.5
    duration: [5m, 10m]
    start: 2h
    gap: 1h
