summary: A service gives up on its calls sooner than they can finish.
signature: Its calls time out after milliseconds, while what it calls is quick and healthy.
forms:
  - kinds: [service, job]
    seats: [config, revision]
    levers: {timeout_cut: [0.45, 0.6]}
    comes_and_goes: may
