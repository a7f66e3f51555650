summary: The requests of one large tenant fail in a service, and everyone else's succeed.
group: code
target: {kinds: [service]}
rivals: [tenant_errors, wrong_answers]
flaw:
  hardness: [partial]
  behaviour: {levers: {exception: [0.08, 0.2]}, says: "INFO busiest tenants in the last minute: 4471, 1093, 2208"}
  waits_for: [peak]
  rises: 'sum(rate(<histogram>_count{<job_label>="<job>", <status_label>=~"5.."}[4m]))'
  releases: [Read each tenant's limits from its plan, Use 32-bit counters for usage, Keep each tenant's data in a partition of its own]
  settings: {TENANT_MAX_ITEMS: ["100000", "5000"], TENANT_ROUTING: [directory, hashed], LEGACY_PLANS: [accept, reject]}
  flags: [tenant_quotas, tenant_sharding, plan_checks]
  held_out: [legacy_plans, plan_checks]
