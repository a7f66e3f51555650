summary: A client creates topics without end.
signature: A broker's CPU is at its limit and it has thousands of topics, nearly all of one client. The cause is that client.
forms:
  - kinds: [service, job]
    seats: [revision, config]
    peer: {kinds: [broker], levers: {topics: [20000, 45000]}}
    ramp_s: [45, 120]
changes:
  revision:
    - Publish each customer's events to a topic of their own
    - Create a reply topic for each request
    - Put the session id in the topic name
  config:
    - Add the request id to the topic name template
    - Let the producer create topics on first use
    - Route events to one topic for each tenant and hour
runbook:
  signs: [more_topics]
  sometimes: [cpu_full, costly_requests]
  peer_kinds: [broker]
  words: [topic]
  remedies: [rollback_deployment, revert_config]
