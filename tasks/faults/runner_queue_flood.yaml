summary: A workflow starts far more jobs than it should.
signature: Jobs queue on a pool of runners, and most are one pipeline's. The cause is that pipeline.
forms:
  - kinds: [pipeline]
    seats: [revision, config]
    peer: {kinds: [runner], levers: {direct_load: [1.1, 1.3]}}
changes:
  revision:
    - Expand the build matrix to each platform and version
    - Start a separate job for each test file
    - Trigger the workflow on its own status commits
  config:
    - Run the pipeline on each push to any branch
    - Stop canceling runs that a newer commit supersedes
    - Remove the pipeline's limit on concurrent jobs
runbook:
  signs: [more_requests]
  sometimes: [more_traffic, cpu_full, connections_full]
  peer_kinds: [runner]
  words: [matrix, job, trigger, push, concurren, cancel]
  remedies: [rollback_workflow, revert_config]
