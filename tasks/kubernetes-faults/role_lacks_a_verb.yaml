summary: A pod reads from the API as it starts, and its role no longer lets it.
group: access
target: {replicas: [1, 2]}
variants:
  get:
    steps:
      - {create: {kind: ServiceAccount, metadata: {name: <service>}}, long_ago: true}
      - long_ago: true
        create: {kind: Role, metadata: {name: <service>-reader}, rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]}
      - long_ago: true
        create:
          kind: RoleBinding
          metadata: {name: <service>-reader}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: <service>-reader}
          subjects: [{kind: ServiceAccount, name: <service>}]
      - workload: {spec: {strategy: {rollingUpdate: {maxSurge: 100%}}}}
        pod:
          serviceAccountName: <service>
          initContainers: [{name: check-flags, image: "bitnami/kubectl:1.34", command: [kubectl, get, configmap, <flags>]}]
      - {wait_s: 90}
      - {patch: role/<service>-reader, to: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [list, watch]}]}}
      - {pods: delete}
    causes: [{object: role/<service>-reader, field: [rules.verbs, rules]}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> -c check-flags
      shows: Forbidden
    repairs:
      - kubectl -n <namespace> patch role <service>-reader --type json -p '[{"op":"add","path":"/rules/0/verbs/-","value":"get"}]'
      - kubectl -n <namespace> create rolebinding <service>-view --clusterrole=view --serviceaccount=<namespace>:<service>
