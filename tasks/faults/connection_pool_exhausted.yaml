summary: Connections are taken and never given back.
signature: Active connections at their maximum and mostly idle; callers time out waiting for one. If a client holds them, the cause is that client.
forms:
  - kinds: [service, consumer]
    seats: [process, revision, config]
    levers: {connection_leak: [0.35, 0.6]}
    changes:
      revision:
        - Manage database connections by hand instead of in a scoped block
        - Return early on empty results, ahead of the connection cleanup
        - Keep a database connection checked out for streamed results
      config:
        - Turn off reclaiming of abandoned pool connections
        - Pin a pooled database connection to each session
        - Turn off automatic release of connections after a request
  - kinds: [database, cache]
    seats: [process, revision, config]
    levers: {thread_leak: [0.35, 0.6]}
    changes:
      revision:
        - Ship an image that keeps client sessions open after a disconnect
        - Remove the task that closes idle client connections
        - Add a connection proxy that holds sessions for reuse
      config:
        - Turn off the timeout for idle client connections
        - Turn off TCP keepalive probes on client connections
        - Let client sessions live for an unlimited time
  - kinds: [service, job, consumer]
    seats: [process, revision, config]
    peer: {kinds: [database, cache], levers: {thread_leak: [0.35, 0.6]}}
    changes:
      revision:
        - Open a dedicated store connection for each task
        - Create the store client inside the handler instead of sharing one
        - Skip closing the store connection on the fast path
      config:
        - Remove the cap on the store client's open connections
        - Never close the store client's idle connections
        - Give each session its own store connection
runbook:
  signs: [connections_full]
  sometimes: [idle_connections]
  words: [connection, pool, session, idle, client]
  remedies: [restart_service, rollback_deployment, revert_config]
