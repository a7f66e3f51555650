summary: Worker threads block for ever, until none is left.
signature: All threads busy while the CPU is idle and dependencies are quick; callers time out.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {thread_leak: [0.35, 0.6]}
  - kinds: [service]
    seats: [process]
    pods: one
    levers: {thread_leak: [0.35, 0.6]}
changes:
  revision:
    - Guard the shared registry with a single lock
    - Wait for subtasks on the same worker pool that runs the handler
    - Block the worker until the audit callback signals completion
  config:
    - Let workers wait without limit for the internal lock
    - Turn off the watchdog that interrupts hung workers
    - Make workers block when the internal event queue is full
runbook:
  signs: [threads_full]
  words: [thread, worker, lock, block, wait]
  remedies: [restart_service, rollback_deployment, revert_config]
