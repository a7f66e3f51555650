summary: The cloud no longer trusts the identity that a pipeline presents.
signature: Every run of one pipeline stops where it assumes its role.
forms:
  - kinds: [pipeline]
    seats: [config, revision]
    levers: {denied: 1}
