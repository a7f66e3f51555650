# MicroServo's third scenario: one day and 12 pod failures. Targets and lengths are ours. The paper's callers log that
# they cannot connect, and here that takes all of a service's pods: siblings would stand in for one at once.
topology: online-boutique
duration: 1d
seed: 3
monitoring: {logging_delays: 0}  # Few real programs log that they are slow.
campaigns:
  - count: 12
    behaviors: [pod_failure]
    duration: [5m, 10m]
    start: 2h
    gap: 1h
