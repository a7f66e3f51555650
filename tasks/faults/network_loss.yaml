summary: Packets to a service are lost on the way.
signature: Some calls are quick and some wait for retransmits or time out, while the service's own latency is as usual.
forms:
  - kinds: [service, database, cache]
    seats: [node]
    levers: {network_loss: [0.2, 0.3]}
  - kinds: [service]
    seats: [node]
    pods: one
    levers: {network_loss: [0.3, 0.4]}
runbook:
  signs: [uneven_delay]
  remedies: [failover]
