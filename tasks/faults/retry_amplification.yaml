summary: A producer writes each message many times over.
signature: One producer's message rate is many times the usual though its own traffic is not; a broker or a consumer is swamped. The cause is that producer.
forms:
  - kinds: [service, job]
    seats: [config, revision]
    levers: {resends: [4, 6]}
    peer: {kinds: [consumer]}
changes:
  revision:
    - Publish a message again if its acknowledgement is not immediate
    - Wrap the publisher in a second retry loop
    - Resend the whole batch when one message is unconfirmed
  config:
    - Raise the producer's retries and turn off idempotence
    - Shorten the wait for an acknowledgement before resending
    - Set the producer's retry backoff to zero
runbook:
  signs: [more_requests]
  sometimes: [more_traffic, cpu_full, connections_full]
  peer_kinds: [consumer, broker]
  words: [retr, resend, acknowledg, idempoten]
  remedies: [rollback_deployment, revert_config]
