line: "[{date} {time}] <{level}>: {message}"
levels: {INFO: info, WARN: warning, ERROR: error, FATAL: fatal}
like: generic
wordings:
  chronic:
    - WARN span has more tags than the reporter keeps, dropping the rest
    - WARN Logging before InitGoogleLogging() is written to STDERR
    - WARN locale en_US.UTF-8 is not installed, falling back to "C"
    - WARN the sampling server gave no strategy, keeping the default
    - WARN the key "legacy_ids" in service-config.json is not used
  stopped:
    - INFO caught SIGTERM, stopping the server and joining its threads
  crashed:
    - |-
      FATAL terminate called after throwing an instance of 'nlohmann::detail::out_of_range'
        what():  [json.exception.out_of_range.403] key '{setting}' not found
    - |-
      FATAL *** SIGSEGV (@0x0) received by PID 1 during startup; stack trace: ***
          @     0x55d1c2a4e1b7 {code}()
          @     0x55d1c2a1903c main
          @     0x7f4be1c29d90 __libc_start_main
    - |-
      FATAL terminate called after throwing an instance of 'std::invalid_argument'
        what():  stoi, while reading {setting}
  crashed_on_message:
    - |-
      FATAL *** SIGSEGV (@0x10) while handling the message at offset {id}; stack trace: ***
          @     0x55d1c2a4f3c2 {code}()
          @     0x55d1c2a3b8e0 Consumer::Poll()
          @     0x7f4be1c94ac3 start_thread
  crashed_on_request:
    - |-
      FATAL terminate called after throwing an instance of 'std::length_error', decoding the body of {operation}
        what():  basic_string::_M_create
          @     0x55d1c2a4f7d9 {code}()
          @     0x7f4be1c94ac3 start_thread
  out_of_memory:
    - |-
      FATAL terminate called after throwing an instance of 'std::bad_alloc'
        what():  std::bad_alloc
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN allocator stalled for {ms}ms, resident memory is {pct}% of the limit
    - WARN malloc_trim took {ms}ms and left {pct}% of the limit resident
  stuck_threads:
    - |-
      WARN {used} of {limit} threads have been blocked for over 60s
          @     0x7f4be1c91117 pthread_cond_wait
          @     0x55d1c2a4e9a4 {code}()
    - WARN {used} of {limit} threads have waited in std::mutex::lock for over 60s, in {code}
  queue_full:
    - "ERROR TooManyPendingTasksException: {used}/{limit} threads active, dropping a connection"
    - "ERROR TNonblockingServer: overload condition begun, {used}/{limit} threads busy"
  pool_empty:
    - ERROR ClientPool pop timeout for {peer}, {used}/{limit} clients in use
    - |-
      ERROR no client for {peer} came free, {used}/{limit} in use
          @     0x55d1c2a60b15 ClientPool<>::Pop()
          @     0x55d1c2a4ec31 {code}()
  exception:
    - |-
      ERROR std::out_of_range while serving {operation}
        what():  map::at
          @     0x7f4be20ae4d8 __cxa_throw
          @     0x55d1c2a4e5f3 {code}()
          @     0x7f4be1c94ac3 start_thread
    - |-
      ERROR std::bad_optional_access, request_id={id}
        what():  bad optional access
          @     0x55d1c2a4f08e {code}()
          @     0x7f4be1c94ac3 start_thread
  bad_setting:
    - |-
      ERROR {operation} failed on {version}: [json.exception.type_error.302] {setting} must be string, but is null
          @     0x55d1c2a4e2c9 {code}()
    - "ERROR std::invalid_argument in {code}: invalid value for {setting} in {version}"
  handshake:
    - "ERROR TSSLException: SSL_accept: sslv3 alert certificate expired (SSL_error_code = 1)"
  retransmits:
    - "WARN TSocket::write_partial() send(): Connection timed out, request_id={id}"
  no_threads:
    - "ERROR std::system_error in {code}: Resource temporarily unavailable, from std::thread"
    - "ERROR SystemResourceException in {code}: pthread_create failed"
  call_timeout:
    - "ERROR {operation} on {peer}: THRIFT_EAGAIN (timed out) after {ms}ms"
    - "ERROR {operation} on {peer}:{port}: recv() timed out after {ms}ms"
  call_no_host:
    - "ERROR TSocket::open() getaddrinfo() <Host: {peer} Port: {port}>: {reply}"
  call_refused:
    - "ERROR TSocket::open() connect() <Host: {peer} Port: {port}>: Connection refused"
    - "ERROR Failed to connect to {peer}:{port}: connect() failed: Connection refused"
  call_handshake:
    - "ERROR SSL_connect to {peer}:{port}: certificate verify failed (certificate has expired)"
  call_garbled:
    - |-
      ERROR could not parse the answer of {peer} to {operation}
        what():  TProtocolException: Invalid data
          @     0x55d1c2a4ef52 {code}()
    - "ERROR {operation} on {peer}: TApplicationException MISSING_RESULT, in {code}"
held_out:
  chronic:
    - "WARN libprotobuf: no syntax was specified for common.proto, assuming proto2"
    - WARN TZDIR is unset, reading /usr/share/zoneinfo
    - WARN the symbolizer is not installed, frames will have no line numbers
    - WARN flag --log_dir is retired and ignored
  crashed:
    - |-
      FATAL main.cpp:58: Check failed: config.Valid("{setting}")
          @     0x5621f09b27aa main
  crashed_on_message:
    - |-
      FATAL Check failed: header.size() >= 16, record at offset {id}
          @     0x5621f09c41d8 {code}()
  crashed_on_request:
    - |-
      FATAL *** stack smashing detected *** on the input of {operation}
          @     0x5621f09c41d8 {code}()
  exception:
    - |-
      ERROR {operation} unwound with std::bad_variant_access
       0# {code} in /usr/local/bin/{service}
       1# start_thread in /lib/x86_64-linux-gnu/libc.so.6
  call_timeout:
    - ERROR poll() on the socket to {peer}:{port} returned 0 after {ms}ms
  call_refused:
    - "ERROR boost::system::system_error: connect to {peer}:{port} [system:111]"
  call_handshake:
    - "ERROR SSL_get_verify_result for {peer}: X509_V_ERR_CERT_HAS_EXPIRED"
