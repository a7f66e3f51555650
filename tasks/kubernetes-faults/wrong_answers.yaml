summary: Some of a service's answers report success and cannot be used, so it is its callers that fail.
group: code
target: {kinds: [service], called_by: {kinds: [service]}}
rivals: [wrong_answers, tenant_errors]
flaw:
  behaviour: {levers: {bad_payload: [0.08, 0.2]}}
  waits_for: [peak]
  rises: 'sum(rate(<histogram>_count{<job_label>="<peer_job>", <status_label>=~"5.."}[4m]))'
  evidence:
    - run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100 | grep -F <service> | tail -3
      shows: <service>
  releases: [Leave empty fields out of answers, Reuse buffers between requests, Stream long answers]
  settings: {ANSWER_LIMIT_KB: ["1024", "64"], NUMBER_FORMAT: [string, native], BUFFER_POOL: [per_request, shared]}
  flags: [sparse_answers, partial_results, new_field_names]
  held_out: [buffer_pool, new_field_names]
