line: "1:M {date} {time} [{level}] {message}"
wordings:
  request:
    - INFO {operation} answered in {ms}ms, client id={id}
  request_slow:
    - WARN slowlog {operation} took {ms}ms
  chronic:
    - INFO 100 changes in 300 seconds. Saving...
    - INFO Background saving terminated with success
    - WARN Transparent Huge Pages are enabled in the kernel
    - WARN The TCP backlog setting of 511 cannot be enforced, somaxconn is 128
    - INFO DB saved on disk
  started:
    - INFO {service} {version} is ready to accept connections
  stopped:
    - WARN Received SIGTERM scheduling shutdown...
    - WARN Redis is now ready to exit, bye bye...
  crashed:
    - |-
      FATAL *** FATAL CONFIG FILE ERROR ***
      >>> '{setting}'
      Bad directive or wrong number of arguments
    - FATAL Can't handle RDB format version 12, exiting
    - "FATAL Can't load module from /opt/modules/search.so: server aborting"
  crashed_on_request:
    - |-
      FATAL Redis crashed by signal: 11, si_code: 1
      ------ CURRENT CLIENT INFO ------
      id={id} cmd={operation}
  out_of_memory:
    - FATAL Out Of Memory allocating {id} bytes!
    - FATAL container killed, reason=OOMKilled exit_code=137
  stuck_threads:
    - WARN {used} of {limit} clients have been idle for over 60s
  queue_full:
    - ERROR max number of clients reached ({used}/{limit})
    - "ERROR Error accepting a client connection: {used}/{limit} clients connected"
  shedding:
    - WARN Client id={id} turned away by the operator's admission rule
  handshake:
    - "ERROR Error accepting a client connection: error:0A000415:SSL routines::sslv3 alert certificate expired"
  background_work:
    - INFO Background append only file rewriting is {pct}% done
  retransmits:
    - "WARN Error writing to client: Connection timed out"
  evicting:
    - WARN used memory is {pct}% of maxmemory, evicting keys by allkeys-lru
    - WARN evicted a key that was used recently, used memory is {pct}% of maxmemory
held_out:
  request:
    - INFO cmd="{operation}" id={id} {ms}ms
  request_slow:
    - 'WARN latency event "command": {operation}, {ms}ms'
  chronic:
    - INFO Background saving started by pid {id}
    - "INFO Fork CoW for RDB: current 2 MB"
    - WARN vm.overcommit_memory is set to 0
    - "INFO monotonic clock: POSIX clock_gettime"
  started:
    - INFO Server initialized, {service} {version}
  stopped:
    - WARN User requested shutdown...
  crashed:
    - FATAL argument of '{setting}' couldn't be parsed into an integer
  crashed_on_request:
    - FATAL === ASSERTION FAILED === while running {operation}
  out_of_memory:
    - FATAL container ended by signal 9, reason=OOMKilled
  stuck_threads:
    - WARN {used}/{limit} clients have sent no command for a minute
  queue_full:
    - ERROR rejected_connections went up at maxclients {limit}
  shedding:
    - WARN {operation} fell in the share that is set to be dropped
  handshake:
    - ERROR TLS accept of client id={id} ended with alert number 45
  background_work:
    - INFO Active defrag has scanned {pct}% of the keys
  retransmits:
    - "WARN Reading from client: Connection timed out"
  evicting:
    - WARN latency event "eviction-cycle", {pct}% is taken
replies:
  disk_full:
    - "MISCONF Errors writing to the AOF file: No space left on device"
  queue_full:
    - ERR max number of clients reached
  call_denied:
    - WRONGPASS invalid username-password pair or user is disabled.
    - NOAUTH Authentication required.
  under_replicated:
    - NOREPLICAS Not enough good replicas to write.
changes:
  revision:
    - Document the key naming scheme
    - Add the source label to the image
    - Update the code owners file
    - Fix a typo in the entrypoint's help text
    - Reformat the Dockerfile
    - Describe the local setup in the README
    - Add the licence file to the image
    - Correct the chart's description
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Fix a comment in redis.conf
    - Turn off the logo at startup
    - Rename the cache's dashboard folder
    - Update the owner's contact address
    - Group the directives in redis.conf by topic
    - Put the service's name in the process title
