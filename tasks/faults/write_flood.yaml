summary: A client writes far more data than it should.
signature: A database's disk is full, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [database], levers: {disk_growth: [0.15, 0.25]}, request_size: [40, 200]}
changes:
  revision:
    - Save the full request body with each database record
    - Write a snapshot of the whole record on each update
    - Store attachments in the database instead of linking to them
  config:
    - Persist debug payloads to the database
    - Raise the share of events saved to the database from 1% to 100%
    - Turn off compression of the records that we store
runbook:
  signs: [disk_full, larger_requests]
  words: [save, write, store, persist, database, record]
  remedies: [rollback_deployment, revert_config]
