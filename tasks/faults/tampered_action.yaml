summary: A third-party action's tag points to a commit that nobody has reviewed.
signature: Runs stop at one action, though downloading it succeeds. The cause is the action.
forms:
  - kinds: [action]
    seats: [pin]
    levers: {bad_payload: [0.6, 1]}
runbook:
  signs: [bad_answers]
  kinds: [action]
  remedies: [pin_action]
