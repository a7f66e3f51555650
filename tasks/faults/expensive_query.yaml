summary: A client sends statements that scan whole tables.
signature: A database's CPU is at its limit, and one client's requests to it are far larger than usual. The cause is that client.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    peer: {kinds: [database], levers: {cpu_work: [35, 55]}, request_size: [6, 20]}
    ramp_s: [15, 45]
    comes_and_goes: may
changes:
  revision:
    - Search records by substring across several fields
    - Look up records case-insensitively in the query
    - Return an exact total count with each page of query results
  config:
    - Widen the default query window from a day to a year
    - Include archived records in database lookups
    - Sort database results by a computed relevance field
runbook:
  signs: [costly_requests, larger_requests]
  peer_kinds: [database]
  words: [quer, search, database, record, sort]
  remedies: [rollback_deployment, revert_config]
