summary: A service's pods are gone with their node.
signature: No pod ready, though none has crashed; connections are refused, and its spans vanish from traces.
forms:
  - kinds: [service, consumer, database, cache]
    seats: [node]
    levers: {node_down: 1}
runbook:
  signs: [pods_gone]
  remedies: [failover]
