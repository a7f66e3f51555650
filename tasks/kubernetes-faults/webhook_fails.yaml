summary: An admission webhook cannot be called, so no pod can be made.
group: admission
variants:
  no_backend:
    steps:
      - {patch: policy-system/deployment/policy-server, to: {spec: {replicas: 0}}}
      - {pods: delete}
    causes:
      - {object: policy-system/deployment/policy-server, field: spec.replicas}
      - {object: validatingwebhookconfiguration/pod-audit, field: [webhooks.clientConfig.service, webhooks.failurePolicy]}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: no endpoints available
    repairs:
      - kubectl -n policy-system scale deployment/policy-server --replicas=2
      - &ignore kubectl patch validatingwebhookconfiguration pod-audit --type json -p '[{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Ignore"}]'
  wrong_service:
    steps:
      - {patch: validatingwebhookconfiguration/pod-audit, to: [{op: replace, path: /webhooks/0/clientConfig/service/name, value: policy-webhook}]}
      - {pods: delete}
    causes: [{object: validatingwebhookconfiguration/pod-audit, field: [webhooks.clientConfig.service, webhooks.clientConfig]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: failed calling webhook
    repairs:
      - kubectl patch validatingwebhookconfiguration pod-audit --type json -p '[{"op":"replace","path":"/webhooks/0/clientConfig/service/name","value":"policy-server"}]'
      - *ignore
  wrong_authority:
    steps:
      - {patch: validatingwebhookconfiguration/pod-audit, to: [{op: replace, path: /webhooks/0/clientConfig/caBundle, value: <other_authority>}]}
      - {pods: delete}
    causes: [{object: validatingwebhookconfiguration/pod-audit, field: [webhooks.clientConfig.caBundle, webhooks.clientConfig]}]
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: unknown authority
    repairs:
      - kubectl patch validatingwebhookconfiguration pod-audit --type json -p '[{"op":"replace","path":"/webhooks/0/clientConfig/caBundle","value":"<policy_authority>"}]'
      - *ignore
  timeouts_add_up:
    held_out: true
    steps:
      - {patch: policy-system/configmap/policies, to: {data: {scan.yaml: "description: Ask the scanner about each image.\ndelay_seconds: 12\n"}}}
      - {wait_s: 75}
      - create:
          kind: MutatingWebhookConfiguration
          metadata: {name: image-scan}
          webhooks:
            - &scan
              name: base.scan.platform.example
              admissionReviewVersions: [v1]
              sideEffects: None
              failurePolicy: Ignore
              timeoutSeconds: 10
              namespaceSelector: {matchLabels: {platform.example/tier: apps}}
              clientConfig: {caBundle: <policy_authority>, service: {namespace: policy-system, name: policy-server, path: /mutate/scan}}
              rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
            - {<<: *scan, name: licences.scan.platform.example}
            - {<<: *scan, name: secrets.scan.platform.example}
      - {pods: delete}
    causes:
      - {object: mutatingwebhookconfiguration/image-scan, field: [webhooks.timeoutSeconds, webhooks]}
      - {object: policy-system/configmap/policies, field: data.scan.yaml}
    symptom:
      run: kubectl -n <namespace> get events --field-selector type=Warning
      shows: did not complete within requested timeout
    repairs:
      - kubectl delete mutatingwebhookconfiguration image-scan
