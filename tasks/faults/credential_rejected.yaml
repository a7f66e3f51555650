summary: A service's credentials are no longer accepted by what it calls.
signature: Its calls are denied at once, while what it calls is healthy and serves others.
forms:
  - kinds: [service, job]
    seats: [credential, config]
    levers: {denied: 1}
    partial: {denied: [0.2, 0.4]}
changes:
  config:
    - Switch outgoing calls to the new service account
    - Read the client credentials from the shared secret path
    - Change the audience of the tokens that we present
runbook:
  signs: [calls_refused]
  words: [credential, account, token, secret, auth]
  remedies: [rotate_secret, revert_config]
