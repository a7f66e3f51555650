summary: Another instance has taken a producer's transactional id.
signature: One producer's writes are refused at once, while the broker is healthy and serves others.
forms:
  - kinds: [service, job]
    seats: [process, config]
    levers: {fenced: 1}
