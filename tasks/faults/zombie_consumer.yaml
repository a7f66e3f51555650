summary: A member of a consumer group keeps its partitions but has stopped reading them.
signature: Lag grows with no errors and spare CPU; one member has not polled for minutes.
forms:
  - kinds: [consumer]
    seats: [members]
    levers: {idle_members: [0.5, 0.75]}
runbook:
  signs: [idle_member]
  remedies: [evict_member]
