summary: A service leaks the connections of its pool. New pods are well for a few minutes.
group: resources
target: {kinds: [service], calls: {kinds: [database]}}
rivals: [slow_leak, long_transactions]
flaw:
  behaviour: {levers: {connection_leak: [0.25, 0.4]}}
  waits_for: [peak]
  rises: 'sum(db_pool_connections_active{<job_label>="<job>"})'
  releases: [Return early when nothing has changed, Stream rows in place of loading them, Give up on a query when its caller does]
  settings: {CURSOR_MODE: [buffered, streaming], ON_CANCEL: [wait, abandon], IDLE_REAPER: [enabled, disabled]}
  flags: [streamed_exports, early_cancel, lazy_rows]
  held_out: [idle_reaper, lazy_rows]
