summary: Something inside a store holds its clients up, though every pod is well.
group: data
variants:
  postgres_lock:
    restart_repairs: true
    target: {kinds: [database], runtimes: [postgres]}
    steps:
      - &lock
        store:
          session: {user: analyst, client: 10.4.7.23, statement: "LOCK TABLE records IN ACCESS EXCLUSIVE MODE", levers: {lock_wait: [1.5, 3]}}
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> exec <pod> -- psql -U postgres -c "SELECT * FROM pg_stat_activity"
      shows: LOCK TABLE
    repairs:
      - kubectl -n <namespace> exec <pod> -- psql -U postgres -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'analyst'"
      - kubectl -n <namespace> delete pod <pod>
  poison_record:
    target: {kinds: [consumer], called_by: {kinds: [broker], runtimes: [kafka]}}
    steps: [{poison: {stuck: 1}}]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: (?i)offset|message|record
    repairs:
      - kubectl -n <namespace> exec <peer_pod> -- kafka-consumer-groups.sh --bootstrap-server localhost:9092 --group <service> --reset-offsets --all-topics --shift-by 1 --execute
  cache_flood:
    target: {kinds: [cache]}
    steps:
      - build: {image: "ghcr.io/platform/cache-warmer:v1.2.0", description: [Warm every key of every tenant], levers: {cache_loss: [0.85, 0.95], memory_held: 0.95, direct_load: [1, 1.3]}, at: service}
      - create:
          kind: Deployment
          metadata: {name: cache-warmer}
          spec:
            selector: {matchLabels: {app: cache-warmer}}
            template:
              metadata: {labels: {app: cache-warmer}}
              spec:
                containers: [{name: warmer, image: "ghcr.io/platform/cache-warmer:v1.2.0", env: [{name: TARGET, value: "<service_name>:<service_port>"}]}]
    causes: [{object: deployment/cache-warmer}]
    symptom:
      run: kubectl -n <namespace> top pods -l <selector>=<selected>
      shows: " \\d{3,}m "
    repairs:
      - kubectl -n <namespace> scale deployment/cache-warmer --replicas=0
      - kubectl -n <namespace> delete deployment/cache-warmer
