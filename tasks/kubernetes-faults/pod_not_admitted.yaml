summary: A pod names an account that does not exist, or breaks its namespace's security standard.
group: admission
variants:
  no_account:
    steps:
      - {pod: {serviceAccountName: <service>-runtime}, redeploy: true}
    causes: [{field: [pod.serviceAccountName, pod.serviceAccount]}, {object: serviceaccount/<service>-runtime}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: error looking up service account
    repairs:
      - kubectl -n <namespace> create serviceaccount <service>-runtime
      - kubectl -n <namespace> rollout undo <workload>
  pod_security:
    steps:
      - {patch: namespace/<namespace>, to: {metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}}
      - {pods: delete}
    causes:
      - {object: namespace/<namespace>, field: [metadata.labels.pod-security.kubernetes.io/enforce, metadata.labels]}
      - {field: [container.securityContext, pod.securityContext]}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: violates PodSecurity
    repairs:
      - kubectl label namespace <namespace> pod-security.kubernetes.io/enforce=baseline --overwrite
      - kubectl label namespace <namespace> pod-security.kubernetes.io/enforce-
