summary: A timeout was tightened long ago, and now the peer has become a little slower. Either alone does no harm.
group: config
target: {kinds: [service], called_by: {kinds: [service]}}
rivals: [pauses, slow_code]
variants:
  release:
    hardness: [pair]
    steps:
      - {settings: {<timeout_variable>: <usual_ms*4>}, of: peer, long_ago: true}
      - build:
          levers: {stall: [0.04, 0.08]}
          description: [Write an audit record before answering, Check the token with the issuer, Wait for the replica's acknowledgement]
    causes: [{setting: <timeout_variable>, of: peer}, {field: container.image}]
    rises: 'sum(rate(client_request_duration_seconds_count{peer="<service>", outcome="timeout"}[4m]))'
    symptom: {run: "kubectl -n <namespace> exec <peer_workload> -- env", shows: <timeout_variable>=<usual_ms*4>\b}
    evidence: [{run: "kubectl -n <namespace> rollout history <workload>", shows: audit record|issuer|acknowledgement}]
    repairs:
      - kubectl -n <namespace> set env <peer_workload> <timeout_variable>=<timeout_ms>
      - kubectl -n <namespace> set image <workload> <container>=<good_image>
