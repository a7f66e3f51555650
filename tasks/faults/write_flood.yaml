summary: A client writes far more data than it should.
signature: A database's disk is full, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [database], levers: {disk_growth: [0.15, 0.25]}, request_size: [40, 200]}
