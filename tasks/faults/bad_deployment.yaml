summary: A release has a bug that fails requests.
signature: Exceptions in the service itself since a recent release, with normal resources.
forms:
  - kinds: [service, job]
    seats: [revision]
    levers: {exception: [0.45, 0.75]}
    ramp_s: [15, 45]
    lead_s: [15, 60]
    partial: {exception: [0.12, 0.25]}
    comes_and_goes: may
changes:
  revision:
    - Drop the null checks that the new types make redundant
    - Take the first match directly instead of looping over the results
    - Treat the optional owner field as always present
    - Replace the catch-all error handler with specific ones
runbook:
  signs: [own_errors]
  kinds: [service, job]
  words: ['null', optional, error, exception, check, match]
  remedies: [rollback_deployment]
