summary: A service makes many calls where it used to make one.
signature: Its calls outnumber its requests far more than usual, and what it calls is swamped.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {call_volume: [30, 45]}
    comes_and_goes: may
