summary: A service gives up on its calls sooner than they can finish.
signature: Its calls time out after milliseconds, while what it calls is quick and healthy.
forms:
  - kinds: [service, job]
    seats: [config, revision]
    levers: {timeout_cut: [0.45, 0.6]}
    comes_and_goes: may
changes:
  revision:
    - Give outgoing calls a tight default deadline
    - Split the deadline evenly among downstream calls
    - Read the client timeout in milliseconds instead of seconds
  config:
    - Lower the upstream timeout to fail faster
    - Set the call deadline to the median latency
    - Apply the low-latency timeout profile to outgoing calls
runbook:
  signs: [calls_cut_short]
  words: [timeout, deadline]
  remedies: [rollback_deployment, revert_config]
