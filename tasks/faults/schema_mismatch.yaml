summary: A producer writes with a schema that its consumers cannot read.
signature: A consumer fails and lags, and its dead letters are unreadable messages of one producer. The cause is that producer.
forms:
  - kinds: [service, job]
    seats: [schema, revision]
    peer: {kinds: [consumer], levers: {unreadable: [0.93, 0.99]}}
