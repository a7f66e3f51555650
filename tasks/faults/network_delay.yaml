summary: Packets to a service are held up on the way.
signature: Callers wait long for every answer, while the service's own latency is as usual.
forms:
  - kinds: [service, database, cache]
    seats: [node, config]
    levers: {network_delay: [0.6, 1.0]}
    partial: {network_delay: [0.2, 0.4]}
changes:
  config:
    - Route incoming traffic through the inspection proxy in another region
    - Apply the traffic shaping profile to the pod's network interface
    - Send incoming connections through the cross-zone tunnel
runbook:
  signs: [steady_delay]
  words: [traffic, network, proxy, tunnel, region, zone]
  remedies: [failover, revert_config]
