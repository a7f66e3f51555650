summary: A client creates topics without end.
signature: A broker's CPU is at its limit and it has thousands of topics, nearly all of one client. The cause is that client.
forms:
  - kinds: [service, job]
    seats: [revision, config]
    peer: {kinds: [broker], levers: {topics: [20000, 45000]}}
    ramp_s: [45, 120]
