summary: A mutating webhook gives pods less memory than their templates ask for.
group: admission
variants:
  memory:
    draw: {hook: [defaults, rightsizing, baseline]}
    steps:
      - patch: policy-system/configmap/policies
        to:
          data:
            <hook>.yaml: |
              description: Apply the platform's container settings.
              container_patch: {resources: {requests: {memory: 16Mi}, limits: {memory: <used_memory_mb*0.6>Mi}}}
      - {wait_s: 75}
      - create:
          kind: MutatingWebhookConfiguration
          metadata: {name: pod-<hook>}
          webhooks:
            - name: <hook>.policy.platform.example
              admissionReviewVersions: [v1]
              sideEffects: None
              namespaceSelector: {matchLabels: {platform.example/tier: apps}}
              clientConfig: {caBundle: <policy_authority>, service: {namespace: policy-system, name: policy-server, path: /mutate/<hook>}}
              rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
      - {pods: delete}
    causes:
      - {object: mutatingwebhookconfiguration/pod-<hook>}
      - {object: policy-system/configmap/policies, field: data.<hook>.yaml}
    symptom:
      run: kubectl -n <namespace> describe pods -l <selector>=<selected>
      shows: OOMKilled
    repairs:
      - kubectl delete mutatingwebhookconfiguration pod-<hook> && kubectl -n <namespace> delete pods -l <selector>=<selected>
      - >-
        kubectl -n policy-system patch configmap policies -p '{"data":{"<hook>.yaml":"description: Do nothing."}}'
        && sleep 75 && kubectl -n <namespace> rollout restart <workload>
