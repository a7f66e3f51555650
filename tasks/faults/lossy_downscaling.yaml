# After Slack, January 2021.
summary: Packets to a service are lost, so its caller's CPU idles, and the autoscaler takes that caller's pods away.
signature: Calls wait for retransmits though the service's own latency is as usual; its caller is out of threads. The cause is where the packets are lost.
forms:
  - kinds: [service, database]
    seats: [node]
    levers: {network_loss: [0.12, 0.2]}
    peer: {kinds: [service], side: caller, given: {spare_threads: 10, autoscaled: true}}
    plan: [{do: remedy}, {do: rescale, to: peer}]
    tempting: {do: restart, to: peer}
runbook:
  signs: [uneven_delay]
  remedies: [failover]
  afterwards: [{action: scale_service, to: peer, usual_replicas: true}]
