# MicroServo's first scenario: five days and 226 faults of its five types. The paper gives no targets, sizes or
# lengths, so those are ours.
topology: online-boutique
duration: 5d
seed: 1
campaigns:
  - count: 226
    behaviors: [cpu_stress, memory_stress, pod_failure, network_delay, network_loss]
    pods: 0.5
    duration: [3m, 8m]
    start: 2h
    gap: 12m
