summary: A service is told to find its peer where the peer is not, or is not told at all.
group: config
target: {calls: {kinds: [service, database]}}
variants:
  host:
    draw: {wrong: [<peer_service>-svc, <peer_service>.staging, legacy-<peer_service>]}
    steps: [{settings: {<address_variable>: "<wrong>:<peer_port>"}, redeploy: true}]
    causes: &setting [{setting: <address_variable>}]
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: no such host
    repairs: &repairs
      - kubectl -n <namespace> apply -f - <<< '<settings_manifest>' && kubectl -n <namespace> rollout restart <workload>
      - kubectl -n <namespace> set env <workload> <address_variable>=<peer_service_name>:<peer_service_port>
  port:
    steps: [{settings: {<address_variable>: "<peer_service_name>:<peer_service_port+1>"}, redeploy: true}]
    causes: *setting
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: (?i)time|deadline|no answer
    repairs: *repairs
  missing:
    steps: [{settings: {<address_variable>: null}, redeploy: true}]
    causes: *setting
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: <address_variable> is not set
    repairs: *repairs
  itself:
    held_out: true
    steps: [{settings: {<address_variable>: "localhost:<peer_port>"}, redeploy: true}]
    causes: *setting
    symptom:
      run: kubectl -n <namespace> logs -l <selector>=<selected> --tail 100
      shows: localhost
    repairs: *repairs
