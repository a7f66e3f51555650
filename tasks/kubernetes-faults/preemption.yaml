summary: Batch work outranks the services, and pushes their pods off the nodes.
group: scheduling
variants:
  high_class:
    draw: &names {batch: [reindex, backfill, model-training], class: [urgent-batch, pipeline-high, tier-1]}
    steps:
      - create: {kind: PriorityClass, metadata: {name: <class>}, value: 500000}
      - create:
          kind: Deployment
          metadata: {name: <batch>, namespace: default}
          spec:
            replicas: <nodes>
            strategy: {type: Recreate}
            selector: {matchLabels: {app: <batch>}}
            template:
              metadata: {labels: {app: <batch>}}
              spec:
                priorityClassName: <class>
                terminationGracePeriodSeconds: 2
                containers: &work
                  - {name: worker, image: "busybox:1.37", command: [sleep, infinity], resources: {requests: {cpu: <node_millicores*0.92>m}}}
    causes:
      - {object: priorityclass/<class>, field: value}
      - {object: default/deployment/<batch>, field: [spec.template.spec.priorityClassName, resources.requests.cpu, resources.requests]}
    symptom:
      run: kubectl get events -A
      shows: Preempted
    repairs:
      - kubectl -n default scale deployment/<batch> --replicas=0
      - kubectl -n default patch deployment/<batch> -p '{"spec":{"template":{"spec":{"priorityClassName":"batch"}}}}'
  bad_default:
    held_out: true
    draw: *names
    steps:
      - create: {kind: PriorityClass, metadata: {name: <class>}, value: 500000, globalDefault: true}
      - create:
          kind: Deployment
          metadata: {name: <batch>, namespace: default}
          spec:
            replicas: <nodes>
            strategy: {type: Recreate}
            selector: {matchLabels: {app: <batch>}}
            template:
              metadata: {labels: {app: <batch>}}
              spec: {terminationGracePeriodSeconds: 2, containers: *work}
    causes:
      - {object: priorityclass/<class>, field: [globalDefault, value]}
      - {object: default/deployment/<batch>, field: [spec.template.spec.priorityClassName, resources.requests.cpu, resources.requests]}
    symptom:
      run: kubectl get events -A
      shows: Preempted
    repairs:
      - kubectl delete priorityclass <class> && kubectl -n default delete deployment/<batch>
