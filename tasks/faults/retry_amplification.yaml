summary: A producer writes each message many times over.
signature: One producer's message rate is many times the usual though its own traffic is not; a broker or a consumer is swamped. The cause is that producer.
forms:
  - kinds: [service, job]
    seats: [config, revision]
    levers: {resends: [4, 6]}
    peer: {kinds: [consumer]}
