summary: A service's credentials are no longer accepted by what it calls.
signature: All of its calls are denied at once, while what it calls is healthy and serves others.
forms:
  - kinds: [service]
    seats: [credential, config]
    levers: {denied: 1}
