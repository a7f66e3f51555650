line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  chronic:
    - "WARN (node:1) [DEP0040] DeprecationWarning: The `punycode` module is deprecated"
    - "WARN (node:1) [DEP0005] DeprecationWarning: Buffer() is deprecated"
    - "WARN (node:1) ExperimentalWarning: Importing JSON modules is an experimental feature"
    - "WARN (node:1) Warning: Accessing non-existent property 'padLevels' of module exports inside circular dependency"
    - "WARN body-parser deprecated undefined extended: provide extended option"
  stopped:
    - INFO SIGTERM received, closing the server
    - INFO server closed after SIGTERM, exiting with code 0
  crashed:
    - |-
      FATAL Error: environment variable {setting} is not set
          at loadConfig (/app/config.js:24:11)
          at Object.<anonymous> (/app/server.js:9:16)
          at Module._compile (node:internal/modules/cjs/loader:1358:14)
    - |-
      FATAL TypeError: routes is not iterable
          at {code}
          at Object.<anonymous> (/app/server.js:31:1)
          at Module._compile (node:internal/modules/cjs/loader:1358:14)
    - |-
      FATAL SyntaxError: Unexpected end of JSON input, reading {setting}
          at JSON.parse (<anonymous>)
          at loadConfig (/app/config.js:38:21)
  crashed_on_message:
    - |-
      FATAL uncaughtException at offset {id}
      TypeError: Cannot read properties of null (reading 'toString')
          at {code}
          at Runner.processEachMessage (/app/consumer.js:58:19)
  crashed_on_request:
    - |-
      FATAL uncaughtException while reading the body of {operation}
      TypeError: Cannot destructure property 'kind' of 'entry' as it is null.
          at {code}
          at IncomingMessage.emit (node:events:519:28)
  out_of_memory:
    - FATAL Reached heap limit Allocation failed - JavaScript heap out of memory
  memory_pressure:
    - WARN Mark-Compact took {ms}ms and left the heap {pct}% full
    - WARN event loop stalled {ms}ms in garbage collection, heap at {pct}%
  busy_thread:
    - WARN event loop blocked for {ms}ms in {code}, possible hot loop
    - WARN {code} ran for {ms}ms without yielding to the event loop
  stuck_threads:
    - WARN {used} of {limit} handlers have been awaiting a promise for over 60s in {code}
  queue_full:
    - ERROR server.maxConnections reached ({used}/{limit}), dropping a connection
    - ERROR concurrency limiter is full with {used}/{limit} handlers pending
  pool_empty:
    - |-
      ERROR TimeoutError: timeout acquiring a connection to {peer}, {used}/{limit} in use
          at Pool.acquire (/app/node_modules/tarn/dist/Pool.js:98:21)
          at async {code}
  exception:
    - |-
      ERROR TypeError: Cannot read properties of undefined (reading 'id')
          at {code}
          at dispatch (/app/router.js:71:12)
          at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
    - |-
      ERROR unhandled rejection while serving {operation}
      TypeError: items.map is not a function
          at {code}
          at async dispatch (/app/router.js:71:5)
  bad_setting:
    - |-
      ERROR Error: Configuration property "{setting}" is not defined in {version}
          at Config.get (/app/node_modules/config/lib/config.js:179:11)
          at {code}
    - |-
      ERROR TypeError [ERR_INVALID_ARG_VALUE]: invalid value for {setting} in {version}
          at {code}
  bad_timestamp:
    - "ERROR TokenExpiredError: jwt expired {seconds}s ago, at {code}"
    - "ERROR Error: the signature's timestamp is {seconds}s outside the tolerance zone"
  handshake:
    - "ERROR tlsClientError: ERR_SSL_SSLV3_ALERT_CERTIFICATE_EXPIRED, SSL alert number 45"
  cpu_contention:
    - WARN a timer fired late though the event loop was idle, the process was not scheduled
  retransmits:
    - "WARN clientError: write ETIMEDOUT, request_id={id}"
    - "WARN clientError: read ECONNRESET in the middle of request_id={id}"
  no_threads:
    - |-
      ERROR Error [ERR_WORKER_INIT_FAILED]: EAGAIN
          at new Worker (node:internal/worker:290:19)
          at {code}
  call_timeout:
    - "ERROR Error: ETIMEDOUT after {ms}ms, {operation} on {peer}:{port}"
    - "ERROR AbortError: {operation} on {peer} was aborted after {ms}ms"
  call_no_host:
    - "ERROR Error: getaddrinfo ENOTFOUND {peer} ({reply})"
  call_refused:
    - |-
      ERROR Error: connect ECONNREFUSED {peer}:{port}
          at TCPConnectWrap.afterConnect [as oncomplete] (node:net:1606:16)
    - "ERROR {operation} failed: connect ECONNREFUSED {peer}:{port}"
  call_handshake:
    - |-
      ERROR Error: certificate has expired, code=CERT_HAS_EXPIRED host={peer} port={port}
          at TLSSocket.onConnectSecure (node:_tls_wrap:1674:34)
  call_deadlock:
    - |-
      ERROR {operation} on {peer} rejected with Error: {reply}
          at async {code}
  call_disk_full:
    - |-
      ERROR {operation} on {peer} rejected with Error: {reply}
          at async {code}
  call_garbled:
    - |-
      ERROR could not parse the answer of {peer} to {operation}
      SyntaxError: Unexpected end of JSON input
          at JSON.parse (<anonymous>)
          at {code}
    - "ERROR ZodError: the answer of {peer} to {operation} does not match the schema, invalid_type at items"
held_out:
  chronic:
    - WARN (node:1) [DEP0060] the `util._extend` API is on its way out
    - WARN (node:1) [DEP0169] `url.parse()` is not standardized
    - "WARN i18next::translator: missingKey en footer.legal"
    - WARN instrumentation was loaded after the module that it patches
  crashed:
    - |-
      FATAL AssertionError [ERR_ASSERTION]: {setting} did not validate
          at bootstrap (file:///srv/index.mjs:17:3)
  crashed_on_message:
    - |-
      FATAL exiting on the record at offset {id}
      RangeError: Invalid time value
          at Date.toISOString (<anonymous>)
          at {code}
  crashed_on_request:
    - |-
      FATAL exiting on the input of {operation}
      RangeError: Maximum call stack size exceeded
          at {code}
          at {code}
  out_of_memory:
    - FATAL Ineffective mark-compacts near heap limit, the process is aborting
  memory_pressure:
    - WARN major gc entry lasted {ms}ms, heapUsed is {pct}% of heap_size_limit
  exception:
    - |-
      ERROR {operation} threw
      ReferenceError: total is not defined
          at {code}
          at next (file:///srv/chain.mjs:44:9)
  call_timeout:
    - "ERROR ESOCKETTIMEDOUT: {peer}:{port} was silent for {ms}ms"
  call_refused:
    - "ERROR AggregateError: syscall=connect errno=-111 address={peer} port={port}"
  call_handshake:
    - "ERROR TLSSocket to {peer} is not authorized: CERT_HAS_EXPIRED"
