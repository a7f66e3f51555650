summary: A certificate has expired, or a store demands TLS of clients that do not use it.
group: access
variants:
  expired:
    steps:
      - {patch: secret/<tls_secret>, to: {data: {tls.crt: <expired_certificate>, tls.key: <expired_key>}}, long_ago: true}
    causes: [{object: secret/<tls_secret>}]
    symptom:
      run: kubectl -n ingress-nginx logs deployment/ingress-nginx-controller --tail 100
      shows: certificate expired
    repairs:
      - >-
        openssl req -x509 -nodes -newkey rsa:2048 -days 90 -subj /CN=<host> -keyout tls.key -out tls.crt
        && kubectl -n <namespace> create secret tls <tls_secret> --cert=tls.crt --key=tls.key --dry-run=client -o yaml | kubectl replace -f -
  misnamed_secret:
    held_out: true
    steps:
      - {patch: ingress/<ingress>, to: [{op: replace, path: /spec/tls/0/secretName, value: <tls_secret>-2026}]}
    causes: [{object: ingress/<ingress>, field: [spec.tls.secretName, spec.tls]}, {object: secret/<tls_secret>-2026}]
    symptom:
      run: kubectl -n ingress-nginx logs deployment/ingress-nginx-controller --tail 100
      shows: bad certificate
    repairs:
      - kubectl -n <namespace> patch ingress <ingress> --type json -p '[{"op":"replace","path":"/spec/tls/0/secretName","value":"<tls_secret>"}]'
  required_by_mysql:
    target: {kinds: [database], runtimes: [mysql], called_by: {}}
    steps: [{store: {settings: {require_tls: "on"}}}]
    causes: [{}, {setting: <tls_variable>, of: peer}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: insecure transport
    repairs:
      - kubectl -n <namespace> exec <pod> -- mysql -e "SET GLOBAL require_secure_transport = OFF"
