summary: A canary runs with a missing or invalid setting.
signature: Only the pods of the new version fail, so only a share of requests does.
forms:
  - kinds: [service, consumer]
    seats: [revision]
    levers: {bad_setting: [0.85, 1]}
    lead_s: [15, 60]
    pods: canary
