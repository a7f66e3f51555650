summary: The process exits as soon as it starts.
signature: No pod ready and restarts climbing; callers' connections are refused.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    levers: {crash: 1}
    lead_s: [15, 60]
