summary: Worker threads block for ever, until none is left.
signature: All threads busy while the CPU is idle and dependencies are quick; callers time out.
forms:
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    levers: {thread_leak: [0.35, 0.6]}
