summary: A secret was rotated on one side only, so what the store hands out no longer works.
signature: Runs stop where they log in with one secret, though reading it succeeds. The cause is the secret.
forms:
  - kinds: [secret]
    seats: [credential]
    levers: {bad_payload: [0.85, 1]}
runbook:
  signs: [bad_answers]
  kinds: [secret]
  remedies: [rotate_secret]
