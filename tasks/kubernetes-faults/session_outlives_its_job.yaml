summary: A job has ended, but the transaction that it opened has not, and the database's clients wait for its locks.
group: metastable
target: {kinds: [database], runtimes: [postgres]}
rivals: [heavy_tool]
variants:
  backfill:
    hardness: [metastable]
    restart_repairs: true
    steps:
      - create:
          kind: Job
          metadata: {name: <service>-backfill, namespace: analytics}
          spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "busybox:1.37", command: [sleep, "20"]}]}}}
      - store:
          session: {user: backfill, client: 10.4.9.61, statement: "UPDATE records SET version = version + 1 WHERE id < 5000", levers: {lock_wait: [0.15, 0.4]}}
    causes: [{}, {object: analytics/job/<service>-backfill}]
    rises: >-
      sum(rate(db_operation_duration_seconds_sum{<job_label>="<job>"}[4m]))
      / sum(rate(db_operation_duration_seconds_count{<job_label>="<job>"}[4m]))
    symptom:
      run: kubectl -n <namespace> exec <pod> -- psql -U postgres -c "SELECT * FROM pg_stat_activity"
      shows: backfill
    repairs:
      - kubectl -n <namespace> exec <pod> -- psql -U postgres -c "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'backfill'"
