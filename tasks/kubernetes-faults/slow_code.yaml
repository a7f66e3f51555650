summary: Each request takes a service much more CPU than it did. More pods hide that for a while.
group: resources
target: {kinds: [service]}
rivals: [slow_code, pauses, chatty_service]
flaw:
  behaviour: {levers: {cpu_work: [3.5, 8]}}
  waits_for: [peak]
  rises: >-
    sum(rate(container_cpu_usage_seconds_total{container="<container>"}[4m])) / sum(rate(<histogram>_count{<job_label>="<job>"}[4m]))
  releases: [Validate answers against the schema, Sign each answer, Use the standard library's serializer, Redact personal data before logging]
  settings: {COMPRESSION_LEVEL: ["3", "9"], TRACE_SAMPLE_RATE: ["0.01", "0.5"], HASH_ROUNDS: ["8", "11"], TEMPLATE_CACHE: ["512", "16"]}
  flags: [response_signing, deep_validation, shadow_ranking]
  held_out: [hash_rounds, shadow_ranking]
