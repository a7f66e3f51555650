summary: Go services have been told to collect their garbage all the time.
group: metastable
target: {kinds: [service], runtimes: [go]}
variants:
  gogc:
    steps:
      - {settings: {GOGC: 1}, of: all, redeploy: true}
    causes: [{setting: GOGC, of: all}]
    symptom:
      run: kubectl -n <namespace> top pods -l <selector>=<selected>
      shows: " \\d{2,}m "
    repairs:
      - kubectl -n <namespace> set env <alike> GOGC=100
