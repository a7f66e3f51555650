summary: Packets to a service are held up on the way.
signature: Callers wait long for every answer, while the service's own latency is as usual.
forms:
  - kinds: [service, database, cache]
    seats: [node, config]
    levers: {network_delay: [0.6, 1.0]}
    partial: {network_delay: [0.2, 0.4]}
