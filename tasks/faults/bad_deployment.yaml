summary: A release has a bug that fails requests.
signature: Exceptions in the service itself since a recent release, with normal resources.
forms:
  - kinds: [service]
    seats: [revision]
    levers: {exception: [0.45, 0.75]}
    ramp_s: [15, 45]
    lead_s: [15, 60]
