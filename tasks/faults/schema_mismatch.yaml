summary: A producer writes with a schema that its consumers cannot read.
signature: A consumer fails and lags, and its dead letters are unreadable messages of one producer. The cause is that producer.
forms:
  - kinds: [service, job]
    seats: [schema, revision]
    peer: {kinds: [consumer], levers: {unreadable: [0.93, 0.99]}}
changes:
  revision:
    - Change the event's amount field from an integer to a decimal string
    - Rename the key field in the published event's schema
    - Publish events with the new record layout
runbook:
  signs: [unreadable_messages]
  words: [schema, event, field, layout]
  remedies: [revert_schema, rollback_deployment]
