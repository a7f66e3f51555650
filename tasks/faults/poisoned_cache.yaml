summary: A build cache holds artifacts that are not what their keys say.
signature: Runs stop on what they restore from one cache, though restoring succeeds. The cause is the cache.
forms:
  - kinds: [cache]
    seats: [contents]
    levers: {bad_payload: [0.5, 0.9]}
runbook:
  signs: [bad_answers]
  kinds: [cache]
  remedies: [clear_cache]
