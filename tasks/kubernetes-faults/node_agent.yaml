summary: An agent that is being tried out on one node slows every pod there. Each service loses only some of its pods.
group: node
target: {kinds: [service], replicas: [2, 4]}
rivals: [node_agent]
variants:
  stalls:
    hardness: [partial]
    waits_for: [peak]
    draw: &names {tool: [syscall-auditor, flow-exporter, cpu-profiler, file-scanner, packet-sampler, kernel-tuner, secret-scanner]}
    steps:
      - build: {image: &image "ghcr.io/node-agents/<tool>:v0.7.1", description: [Watch every process on the node], at: node, levers: {stall: [0.15, 0.3]}}
      - &agent
        create:
          kind: DaemonSet
          metadata: {name: <tool>, namespace: node-agents}
          spec:
            selector: {matchLabels: {app: <tool>}}
            template:
              metadata: {labels: {app: <tool>}}
              spec: {nodeSelector: {kubernetes.io/hostname: <node>}, hostPID: true, containers: [{name: agent, image: *image}]}
    causes: &causes [{object: node-agents/daemonset/<tool>}]
    excused: &node [node/<node>]
    rises: 'max(sum by (pod) (rate(<histogram>_sum{<job_label>="<job>"}[4m])) / sum by (pod) (rate(<histogram>_count{<job_label>="<job>"}[4m])))'
    symptom: &there {run: "kubectl get pods -A -o wide --field-selector spec.nodeName=<node>", shows: <tool>}
    repairs: &repairs
      - kubectl -n node-agents patch daemonset <tool> -p '{"spec":{"template":{"spec":{"nodeSelector":{"trial":"paused"}}}}}'
      - kubectl -n node-agents delete daemonset <tool>
  drops_packets:
    hardness: [partial]
    waits_for: [peak]
    draw: *names
    steps:
      - build: {image: *image, description: [Watch every connection on the node], at: node, levers: {network_loss: [0.12, 0.25]}}
      - *agent
    causes: *causes
    excused: *node
    rises: >-
      sum(rate(client_request_duration_seconds_sum{peer="<service>"}[4m]))
      / sum(rate(client_request_duration_seconds_count{peer="<service>"}[4m]))
    symptom: *there
    repairs: *repairs
