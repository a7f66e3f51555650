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
  started:
    - INFO {service} {version} server listening (auto-negotiate)
  crashed:
    - FATAL Illegal suboption "{setting}"
  out_of_memory:
    - FATAL Failed to allocate memory for a slab page
  stuck_threads:
    - WARN {used} of {limit} connections have been idle for over 60s
  queue_full:
    - ERROR Too many open connections ({used}/{limit})
  handshake:
    - "ERROR SSL connection failed: sslv3 alert certificate expired"
  background_work:
    - INFO LRU crawler has scanned {pct}% of the items
  retransmits:
    - "WARN Failed to write, and not due to blocking: Connection timed out"
  evicting:
    - WARN type=eviction fetch=yes, slabs are at {pct}% of the memory limit
