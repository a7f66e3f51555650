summary: A service stalled for a minute. Its caller's retries have kept it overloaded ever since.
group: metastable
target: {kinds: [service], calls: {kinds: [database]}}
rivals: [slow_code, chatty_service, costly_queries]
variants:
  retries:
    hardness: [metastable]
    draw: {tries: [10, 15, 20]}
    steps:
      - {settings: {<timeout_variable>: <usual_ms*5>, <retries_variable>: <tries>}, long_ago: true}
      - {passing: {levers: {cpu_burn: [0.9, 0.95]}, lasts_s: [60, 90]}, of: peer}
    causes: [{setting: <retries_variable>}, {setting: <timeout_variable>}]
    rises: 'sum(rate(client_request_duration_seconds_count{<job_label>="<job>", peer="<peer_service>", outcome="timeout"}[4m]))'
    symptom: {run: "kubectl -n <namespace> exec <workload> -- env", shows: <retries_variable>=<tries>\b}
    repairs:
      - kubectl -n <namespace> set env <workload> <timeout_variable>=<timeout_ms> <retries_variable>=0
