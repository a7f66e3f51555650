summary: The job that renews a certificate was suspended long ago, and now the certificate has expired.
group: access
target: {kinds: [gateway]}
variants:
  suspended_renewal:
    hardness: [latent]
    steps:
      - {patch: secret/<tls_secret>, to: {data: {tls.crt: <expiring_certificate>, tls.key: <expiring_key>}}, long_ago: true}
      - {create: {kind: ServiceAccount, metadata: {name: renewer}}, long_ago: true}
      - long_ago: true
        create:
          kind: RoleBinding
          metadata: {name: renewer}
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
          subjects: [{kind: ServiceAccount, name: renewer}]
      - long_ago: true
        create:
          kind: CronJob
          metadata: {name: renew-<tls_secret>}
          spec:
            schedule: 0 3 * * 1
            suspend: true
            jobTemplate:
              spec:
                template:
                  spec:
                    restartPolicy: Never
                    serviceAccountName: renewer
                    containers:
                      - name: renew
                        image: "bitnami/kubectl:1.34"
                        command:
                          - sh
                          - -c
                          - >-
                            cd /tmp && openssl req -x509 -nodes -newkey rsa:2048 -days 90 -subj /CN=<host> -keyout tls.key -out tls.crt
                            && kubectl create secret tls <tls_secret> --cert=tls.crt --key=tls.key --dry-run=client -o yaml | kubectl replace -f -
    causes: [{object: cronjob/renew-<tls_secret>, field: spec.suspend}, {object: secret/<tls_secret>}]
    rises: 'sum(rate(client_request_duration_seconds_count{peer="<service>", outcome!="success"}[4m]))'
    symptom: {run: "kubectl -n ingress-nginx logs deployment/ingress-nginx-controller --tail 100 | grep SSL | tail -3", shows: certificate expired}
    evidence: [{run: "kubectl -n <namespace> get cronjobs", shows: renew-<tls_secret>.*True}]
    repairs:
      - >-
        kubectl -n <namespace> patch cronjob renew-<tls_secret> -p '{"spec":{"suspend":false}}'
        && kubectl -n <namespace> create job renew-now --from=cronjob/renew-<tls_secret>
