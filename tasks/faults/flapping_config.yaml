# After Cloudflare, 2025.
summary: A generated configuration flaps between good and oversized.
signature: Callers fail and recover by turns; in the bad turns one service's answers are far larger than usual. The cause is that service.
forms:
  - kinds: [service]
    seats: [config]
    levers: {bad_payload: [0.7, 1]}
    comes_and_goes: always
    peer: {kinds: [service, gateway], side: caller}
    tempting: {do: shed, to: peer}
changes:
  config:
    - Regenerate the served feature file every few minutes from any replica
    - Build the published rules file from each visible shard
    - Widen the query that generates the file that callers download
runbook:
  signs: [bad_answers]
  words: [generat, regenerat, file]
  remedies: [revert_config]
