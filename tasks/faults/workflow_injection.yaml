summary: A workflow runs untrusted input as code on its runners.
signature: Runners' CPU is taken and jobs queue; one pipeline's jobs send far more data out than usual. The cause is that pipeline.
forms:
  - kinds: [pipeline]
    seats: [revision]
    peer: {kinds: [runner], levers: {cpu_burn: [0.94, 0.98]}, request_size: [50, 400]}
    ramp_s: [15, 45]
changes:
  revision:
    - Echo the pull request's title in a shell step
    - Run the workflow on pull requests from forks with their own scripts
    - Run commands that are given in issue comments
runbook:
  signs: [cpu_full, larger_requests]
  peer_kinds: [runner]
  words: [shell, script, command, fork]
  remedies: [rollback_workflow]
