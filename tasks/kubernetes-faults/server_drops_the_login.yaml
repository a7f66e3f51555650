summary: Inside a store, the account of its clients has been changed or taken away.
group: access
variants:
  postgres_password:
    target: {kinds: [database], runtimes: [postgres], called_by: {}}
    steps: [&rotated {store: {password: 7d1c90aa41e3b6f2}}]
    causes: &either [{}, {object: secret/<secret>, field: data.password}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: password authentication failed
    repairs:
      - kubectl -n <namespace> exec <pod> -- psql -U postgres -c "ALTER ROLE <user> WITH PASSWORD '<password>'"
  postgres_login:
    held_out: true
    target: {kinds: [database], runtimes: [postgres], called_by: {}}
    steps: [{store: {may_log_in: false}}]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: not permitted to log in
    repairs:
      - kubectl -n <namespace> exec <pod> -- psql -U postgres -c "ALTER ROLE <user> LOGIN"
  mysql_grants:
    target: {kinds: [database], runtimes: [mysql], called_by: {}}
    steps: [&revoked {store: {privileged: false}}]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: command denied
    repairs:
      - kubectl -n <namespace> exec <pod> -- mysql -e "GRANT ALL ON *.* TO '<user>'@'%'"
  mongodb_roles:
    target: {kinds: [database], runtimes: [mongodb], called_by: {}}
    steps: [*revoked]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: not authorized
    repairs:
      - kubectl -n <namespace> exec <pod> -- mongosh --eval 'db.grantRolesToUser("<user>", ["readWrite"])'
  mongodb_user:
    target: {kinds: [database], runtimes: [mongodb], called_by: {}}
    steps: [{store: {drop_account: true}}]
    causes: [{}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: Authentication failed
    repairs:
      - kubectl -n <namespace> exec <pod> -- mongosh --eval 'db.createUser({user:"<user>", pwd:"<password>", roles:["readWrite"]})'
  redis_password:
    target: {kinds: [cache], runtimes: [redis], called_by: {}}
    steps: [*rotated]
    causes: *either
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<peer_selected> --tail 100
      shows: WRONGPASS
    repairs:
      - kubectl -n <namespace> exec <pod> -- redis-cli CONFIG SET requirepass <password>
