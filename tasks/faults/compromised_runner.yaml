summary: An intruder's processes run on a pool's hosts.
signature: Runners' CPU is taken and jobs queue, though no pipeline's jobs have changed.
forms:
  - kinds: [runner]
    seats: [hosts]
    levers: {cpu_burn: [0.94, 0.98]}
    ramp_s: [15, 45]
runbook:
  signs: [cpu_full]
  kinds: [runner]
  remedies: [isolate_runner]
