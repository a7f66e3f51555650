summary: A database refuses writes, while its reads go on working.
group: data
variants:
  mysql:
    target: {kinds: [database], runtimes: [mysql], called_by: {}}
    steps: &frozen [{store: {settings: {read_only: "on"}}}]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l '<selector> in (<clients>)' --tail 200
      shows: Error 1290
    repairs:
      - kubectl -n <namespace> exec <pod> -- mysql -e "SET GLOBAL read_only = OFF"
  postgres:
    target: {kinds: [database], runtimes: [postgres], called_by: {}}
    steps: *frozen
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l '<selector> in (<clients>)' --tail 200
      shows: read-only transaction
    repairs:
      - kubectl -n <namespace> exec <pod> -- psql -U postgres -c "ALTER SYSTEM SET default_transaction_read_only = off" -c "SELECT pg_reload_conf()"
