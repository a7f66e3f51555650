summary: A workflow starts far more jobs than it should.
signature: Jobs queue on a pool of runners, and most are one pipeline's. The cause is that pipeline.
forms:
  - kinds: [pipeline]
    seats: [revision, config]
    peer: {kinds: [runner], levers: {direct_load: [1.1, 1.3]}}
