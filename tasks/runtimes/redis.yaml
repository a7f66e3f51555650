line: "1:M {date} {time} [{level}] {message}"
wordings:
  request:
    - INFO {operation} answered in {ms}ms, client id={id}
  request_slow:
    - WARN slowlog {operation} took {ms}ms
  chronic:
    - INFO 100 changes in 300 seconds, saving
    - INFO background saving ended with success
    - WARN transparent huge pages are enabled in the kernel
  started:
    - INFO {service} {version} is ready to accept connections
  crashed:
    - FATAL bad directive "{setting}" in the configuration file
  out_of_memory:
    - FATAL out of memory while allocating, aborting
  stuck_threads:
    - WARN {used} of {limit} clients have been idle for over 60s
  queue_full:
    - ERROR max number of clients reached ({used}/{limit})
    - "ERROR error accepting a client connection: {used}/{limit} clients connected"
  handshake:
    - "ERROR error accepting a client connection: alert certificate expired"
  background_work:
    - INFO background append-only file rewrite is {pct}% done
  retransmits:
    - "WARN error writing to client: Connection timed out"
  evicting:
    - WARN used memory is {pct}% of maxmemory, evicting keys by allkeys-lru
    - WARN maxmemory reached, keys that were used recently are being evicted
