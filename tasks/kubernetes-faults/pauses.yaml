summary: Each request to a service waits its turn behind some other work, though the CPU is not busy.
group: code
target: {kinds: [service]}
rivals: [pauses, slow_code]
flaw:
  behaviour: {levers: {stall: [0.12, 0.3]}}
  waits_for: [peak]
  rises: 'sum(rate(<histogram>_sum{<job_label>="<job>"}[4m])) / sum(rate(<histogram>_count{<job_label>="<job>"}[4m]))'
  releases: [Rebuild the lookup table in the background, Write a snapshot of the state now and then, Reload the rules without a restart]
  settings: {SNAPSHOT_MODE: [incremental, full], RELOAD_STRATEGY: [swap, in_place], COMPACTION: [background, inline]}
  flags: [periodic_reindex, local_snapshots, rule_reload]
  held_out: [compaction, rule_reload]
