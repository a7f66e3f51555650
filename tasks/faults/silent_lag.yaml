summary: A consumer fetches too little in each poll to keep up.
signature: Lag grows with no errors, spare CPU and a stable group, whose polls fetch few records.
forms:
  - kinds: [consumer]
    seats: [config, revision]
    levers: {fetch_cut: [0.94, 0.98]}
changes:
  revision:
    - Fetch one record in each poll to simplify ordering
    - Pause between polls to smooth the load
    - Replace the batch listener with a single-record listener
  config:
    - Lower max.poll.records from 500 to 10
    - Cut the bytes that each poll may fetch
    - Lower the consumer's prefetch count
runbook:
  signs: [small_polls]
  words: [poll, fetch, prefetch, record]
  remedies: [rollback_deployment, revert_config]
