summary: A background job runs flat out against what users need too.
signature: A database or a service is at its CPU limit, with most of its requests from a job. The cause is the job.
forms:
  - kinds: [job]
    seats: [process, config]
    peer: {kinds: [database, service], levers: {direct_load: [1.1, 1.8]}}
    ramp_s: [30, 90]
    comes_and_goes: may
changes:
  config:
    - Remove the pause between the job's batches
    - Raise the backfill's parallelism from 2 to 64
    - Run the job continuously instead of hourly
runbook:
  signs: [more_requests]
  sometimes: [more_traffic, cpu_full, connections_full]
  kinds: [job]
  words: [job, backfill, parallel, schedule]
  remedies: [restart_service, revert_config]
