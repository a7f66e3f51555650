summary: A service's clock is minutes off.
signature: Valid tokens and signatures are rejected as expired; its log times are off too.
forms:
  - kinds: [service, job]
    seats: [revision, node]
    levers: {clock_offset: [480, 840]}
    partial: {clock_offset: [170, 280]}
