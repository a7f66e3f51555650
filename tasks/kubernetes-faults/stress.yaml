summary: Another process takes the CPU or the memory that a service needs.
group: resources
target: {kinds: [service], replicas: [1, 2]}
variants:
  cpu:
    restart_repairs: true
    steps:
      - {inside: {process: {command: stress-ng --cpu 4, cores: 1, levers: {cpu_burn: [0.94, 0.98]}}}}
    causes: [{}]
    symptom: &running
      run: kubectl -n <namespace> exec <pod> -- ps aux
      shows: stress-ng
    repairs: &repairs
      - kubectl -n <namespace> exec <pod> -- pkill stress-ng
      - kubectl -n <namespace> delete pod <pod>
  memory:
    restart_repairs: true
    steps:
      - {inside: {process: {command: stress-ng --vm 1 --vm-bytes 95%, levers: {memory_held: [0.9, 0.95]}}}}
    causes: [{}]
    symptom: *running
    repairs: *repairs
