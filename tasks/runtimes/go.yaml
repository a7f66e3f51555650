line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  chronic:
    - "WARN http: superfluous response.WriteHeader call from middleware.go:54"
    - "WARN maxprocs: Leaving GOMAXPROCS as it is, set in the environment"
    - 'WARN proto: file "common.proto" is already registered'
    - "WARN otel: duplicate metric stream definitions, keeping the first"
    - "WARN http: URL query contains semicolon, which is no longer a supported separator"
  stopped:
    - INFO received signal terminated, draining connections
    - "INFO http: Server closed after SIGTERM"
  crashed:
    - |-
      FATAL panic: environment variable "{setting}" not set
      goroutine 1 [running]:
      main.mustEnv(...)
          /src/main.go:142
      main.main()
          /src/main.go:61 +0x5d8
    - |-
      FATAL panic: assignment to entry in nil map
      goroutine 1 [running]:
      {code}(0xc0001a4000)
          /src/server.go:47 +0x9c
      main.main()
          /src/main.go:74 +0x2f1
    - "FATAL load config: yaml: unmarshal errors: cannot unmarshal !!seq into string, key {setting}"
  crashed_on_message:
    - |-
      FATAL handling the message at offset {id}
      panic: runtime error: slice bounds out of range [:16] with capacity 0
      goroutine 84 [running]:
      {code}(0xc0002b6000, 0xc0004f2180)
          /src/consumer.go:118 +0x3c5
  crashed_on_request:
    - |-
      FATAL decoding the body of {operation}
      panic: runtime error: invalid memory address or nil pointer dereference
      [signal SIGSEGV: segmentation violation code=0x1 addr=0x18 pc=0x8c41f7]
      goroutine {id} [running]:
      {code}(0xc0002b6000, 0x0)
          /src/server.go:163 +0x57
  out_of_memory:
    - "FATAL fatal error: runtime: out of memory"
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN gc assist stalled a request for {ms}ms, live heap is {pct}% of GOMEMLIMIT
    - WARN heap is {pct}% of the limit after gc, pause={ms}ms
  busy_thread:
    - WARN goroutine {id} has been running for {ms}ms in {code}, possible hot loop
    - WARN watchdog saw {code} running for {ms}ms without yielding
  stuck_threads:
    - |-
      WARN {used} of {limit} worker goroutines have been blocked for over 60s
      goroutine {id} [sync.Mutex.Lock]:
      {code}(0xc0002b6000)
          /src/server.go:211 +0x85
    - WARN {used} of {limit} worker goroutines blocked in [chan receive] at {code} for over 60s
  queue_full:
    - ERROR semaphore full, {used}/{limit} worker goroutines active, dropping a connection
    - ERROR worker channel is full with {used}/{limit} handlers busy
  pool_empty:
    - "ERROR acquire connection to {peer}: context deadline exceeded (InUse={used} MaxOpenConnections={limit})"
    - "ERROR {code}: connection pool timeout for {peer}, {used}/{limit} in use"
  exception:
    - |-
      ERROR panic serving {operation}: runtime error: invalid memory address or nil pointer dereference
      goroutine {id} [running]:
      panic(0xa3b2c0)
          /usr/local/go/src/runtime/panic.go:770 +0x132
      {code}(0xc0002b6000, 0xc0004f2180)
          /src/server.go:128 +0x1d4
    - |-
      ERROR recovered from panic: runtime error: index out of range [0] with length 0
      goroutine {id} [running]:
      {code}(0xc0002b6000, 0xc00051e0c0)
          /src/server.go:94 +0x2a8
  bad_setting:
    - "ERROR {code}: {operation} on {version}: config: {setting} is empty"
    - "ERROR {code}: parse {setting} in {version}: invalid syntax"
  bad_timestamp:
    - "ERROR {code}: token has invalid claims: token is expired by {seconds}s"
    - "ERROR verify signature: timestamp is {seconds}s outside the allowed window"
  handshake:
    - "ERROR http: TLS handshake error: remote error: tls: expired certificate"
    - "ERROR accept failed: remote error: tls: expired certificate"
  retransmits:
    - "WARN write response for request_id={id}: write tcp: i/o timeout"
    - "WARN write response for request_id={id}: write: connection timed out"
  no_threads:
    - "ERROR runtime/cgo: pthread_create failed: Resource temporarily unavailable"
    - "ERROR {code}: no route to the shard, the membership map is incomplete"
  call_timeout:
    - "ERROR {operation} on {peer}: context deadline exceeded after {ms}ms"
    - "ERROR read tcp {peer}:{port}: i/o timeout after {ms}ms"
  call_no_host:
    - "ERROR dial tcp: lookup {peer}: {reply}"
  call_unreached:
    - "ERROR dial tcp {peer}:{port}: {reply}"
  call_refused:
    - "ERROR dial tcp {peer}:{port}: connect: connection refused"
    - "ERROR {code}: {operation}: dial tcp {peer}:{port}: connect: connection refused"
  call_handshake:
    - "ERROR dial {peer}:{port}: tls: failed to verify certificate: x509: certificate has expired or is not yet valid"
  call_deadlock:
    - "ERROR {code}: {operation} on {peer}: {reply}"
  call_disk_full:
    - "ERROR {code}: {operation} on {peer}: {reply}"
  call_garbled:
    - "ERROR {code}: decode the answer of {peer} to {operation}: json: cannot unmarshal string into Go struct field Item.id of type int64"
    - "ERROR {code}: {operation} on {peer}: proto: cannot parse invalid wire-format data"
held_out:
  chronic:
    - WARN Flag --log-dir has been deprecated
    - WARN no .env file found, reading the environment only
    - WARN Ignored key without a value in a log call
    - "WARN net/http: invalid byte in Cookie.Value; dropping invalid bytes"
  crashed:
    - |-
      FATAL panic: init: {setting} did not validate
      goroutine 1 [running]:
      main.init.0()
          /app/cmd/boot.go:33 +0x1a5
  crashed_on_message:
    - |-
      FATAL record at offset {id}
      panic: reflect: call of reflect.Value.Len on zero Value
      goroutine 57 [running]:
      {code}(0xc000318040)
  crashed_on_request:
    - |-
      FATAL input of {operation}
      fatal error: stack overflow
      goroutine {id} [running]:
      {code}(0xc000318040)
  memory_pressure:
    - WARN forced mark phase lasted {ms}ms, HeapInuse at {pct}%
  exception:
    - |-
      ERROR recover() in {operation}: runtime error: integer divide by zero
      goroutine {id} [running]:
      {code}(0xc000318040)
          /app/internal/handler.go:77 +0x11b
  call_timeout:
    - "ERROR {peer}:{port}: os.ErrDeadlineExceeded, waited {ms}ms for {operation}"
  call_refused:
    - ERROR *net.OpError op=dial addr={peer}:{port} err=ECONNREFUSED
  call_handshake:
    - ERROR x509.CertificateInvalidError reason=Expired host={peer}
