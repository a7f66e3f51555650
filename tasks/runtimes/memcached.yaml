line: "{date} {time} {message}"
wordings:
  request:
    - INFO <{id} {operation} {ms}ms
  request_slow:
    - WARN <{id} {operation} {ms}ms
  chronic:
    - INFO <{id} connection closed.
    - INFO <{id} new auto-negotiating client connection
    - INFO LRU crawler thread sleeping
    - "INFO {id}: Client using the ascii protocol"
    - INFO Hash table expansion done
  started:
    - INFO {service} {version} server listening (auto-negotiate)
  stopped:
    - "INFO Signal handled: Terminated."
  crashed:
    - FATAL Illegal suboption "{setting}"
    - FATAL Item max size cannot be less than 1024 bytes.
    - "FATAL error while loading shared libraries: libevent-2.1.so.7: cannot open shared object file"
  crashed_on_request:
    - FATAL Segmentation fault (core dumped) after <{id} {operation}
  out_of_memory:
    - FATAL container killed, reason=OOMKilled exit_code=137
  stuck_threads:
    - WARN {used} of {limit} connections have been idle for over 60s
  queue_full:
    - ERROR Too many open connections ({used}/{limit})
  shedding:
    - WARN <{id} closed by the operator's admission rule
  handshake:
    - "ERROR SSL connection failed: sslv3 alert certificate expired"
  background_work:
    - INFO LRU crawler has scanned {pct}% of the items
  retransmits:
    - "WARN Failed to write, and not due to blocking: Connection timed out"
  evicting:
    - WARN type=eviction fetch=yes, slabs are at {pct}% of the memory limit
held_out:
  request:
    - INFO cfd={id} {operation} ({ms}ms)
  request_slow:
    - WARN cfd={id} {operation} ({ms}ms)
  chronic:
    - INFO type=conn_new transport=tcp cfd={id}
    - INFO type=conn_close reason=normal cfd={id}
    - INFO LRU maintainer thread woke up
    - "INFO {id}: Client using the binary protocol"
  started:
    - "INFO {service} {version}: slab classes initialized"
  stopped:
    - INFO Exiting normally
  crashed:
    - FATAL Missing argument for {setting}
  crashed_on_request:
    - FATAL Assertion failed in the parser, cfd={id} {operation}
  out_of_memory:
    - FATAL container ended by signal 9, reason=OOMKilled
  stuck_threads:
    - WARN {used}/{limit} connections have stayed in conn_waiting for a minute
  queue_full:
    - ERROR listener disabled at maxconns {limit}
  shedding:
    - WARN cfd={id} fell in the share that is set to be dropped
  handshake:
    - ERROR SSL_accept on cfd={id} ended with alert number 45
  background_work:
    - INFO slab rebalance at {pct}%
  retransmits:
    - "WARN Failed to read, and not due to blocking: errno 110"
  evicting:
    - WARN pulled a live item from the COLD tail, {pct}% is taken
replies:
  queue_full:
    - ERROR Too many open connections
  call_denied:
    - CLIENT_ERROR authentication failure
    - CLIENT_ERROR unauthenticated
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
    - Spell the command's flags in their long form
    - Fix a comment in the chart's values
    - Rename the cache's dashboard folder
    - Update the owner's contact address
    - Update the chat channel annotation
    - Add a description for the service catalogue
