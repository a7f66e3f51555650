summary: A service answers with success and with content that its callers cannot use.
signature: Callers fail on parsing its answers, while it and the calls to it show no errors.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {bad_payload: [0.4, 0.7]}
