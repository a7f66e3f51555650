summary: A node's time service has stopped, and its pods take good tokens for expired ones.
group: node
target: {kinds: [service]}
variants:
  ahead:
    steps: [{node: {stop: [chronyd], clock_offset_s: [500, 900]}}]
    causes: [{object: node/<node>}]
    symptom:
      run: kubectl -n <namespace> logs <pod> --tail 100
      shows: (?i)expired|timestamp|window|clock|skew
    repairs:
      - ssh <node> sudo systemctl start chronyd
