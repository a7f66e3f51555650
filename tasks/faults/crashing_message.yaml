# After incident.io, 2022.
summary: One message crashes each consumer that takes it.
signature: A consumer crash-loops with no change to blame, and its queue grows; a restart helps for a moment.
forms:
  - kinds: [consumer]
    seats: [offset]
    levers: {crash: 1}
    plan: [{do: remedy}, {do: restart}]
runbook:
  signs: [crashing]
  kinds: [consumer]
  remedies: [skip_offset]
  afterwards: [restart_service]
