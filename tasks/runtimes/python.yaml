line: "{date} {time} {level} {message}"
levels: {WARN: WARNING, FATAL: CRITICAL}
like: generic
wordings:
  chronic:
    - "WARN DeprecationWarning: datetime.datetime.utcnow() is deprecated"
    - "WARN UserWarning: pkg_resources is deprecated as an API"
    - "WARN PydanticDeprecatedSince20: the dict method is deprecated"
    - "WARN opentelemetry.attributes: Invalid type NoneType for attribute 'user.plan'"
    - "WARN RequestsDependencyWarning: urllib3 does not match a supported version"
  started:
    - "INFO Booting worker for {service} {version} with pid: {id}"
  stopped:
    - "INFO Handling signal: term"
    - "INFO Worker exiting (pid: {id}) after SIGTERM"
  crashed:
    - |-
      FATAL Exception in worker process
      Traceback (most recent call last):
        File "/app/settings.py", line 31, in <module>
        File "<frozen os>", line 714, in __getitem__
      KeyError: '{setting}'
    - |-
      FATAL Worker failed to boot
      Traceback (most recent call last):
        File "/app/main.py", line 18, in <module>
        File "/app/handlers.py", line 42, in {code}
      TypeError: 'NoneType' object is not iterable
    - |-
      FATAL Worker failed to boot
      pydantic_core.ValidationError: 1 validation error for Settings
      {setting}
        Input should be a valid string [type=string_type]
  crashed_on_message:
    - |-
      FATAL consumer loop ended at offset {id}
      Traceback (most recent call last):
        File "/app/consumer.py", line 64, in run
        File "/app/handlers.py", line 117, in {code}
      UnicodeDecodeError: 'utf-8' codec can't decode byte 0xff in position 0: invalid start byte
  crashed_on_request:
    - |-
      FATAL worker died while decoding the body of {operation}
      Fatal Python error: Segmentation fault
      Current thread 0x00007f3a9c1fe640 (most recent call first):
        File "/app/handlers.py", line 96 in {code}
  out_of_memory:
    - FATAL Worker (pid:{id}) was sent SIGKILL! Perhaps out of memory?
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - "WARN gc: generation 2 collection took {ms}ms, resident memory is {pct}% of the limit"
  stuck_threads:
    - |-
      WARN {used} of {limit} threads have been blocked for over 60s
        File "/usr/local/lib/python3.12/threading.py", line 355 in wait
        File "/app/handlers.py", line 203 in {code}
  queue_full:
    - ERROR ThreadPoolExecutor is saturated, {used}/{limit} threads active, dropping a connection
    - WARN Exceeded concurrency limit, {used}/{limit} in flight
  pool_empty:
    - |-
      ERROR could not get a connection to {peer}, {used} checked out
      Traceback (most recent call last):
        File "/app/handlers.py", line 71, in {code}
        File "/usr/local/lib/python3.12/site-packages/sqlalchemy/pool/impl.py", line 168, in _do_get
      sqlalchemy.exc.TimeoutError: QueuePool limit of size {limit} overflow 0 reached, connection timed out, timeout 3.00
  exception:
    - |-
      ERROR Exception on {operation}
      Traceback (most recent call last):
        File "/app/middleware.py", line 38, in __call__
        File "/app/handlers.py", line 88, in {code}
          owner = record.id
      AttributeError: 'NoneType' object has no attribute 'id'
    - |-
      ERROR Exception calling application, request_id={id}
      Traceback (most recent call last):
        File "/app/handlers.py", line 134, in {code}
          first = rows[0]
      IndexError: list index out of range
  bad_setting:
    - |-
      ERROR {operation} failed on {version}
      Traceback (most recent call last):
        File "/app/handlers.py", line 52, in {code}
          value = settings["{setting}"]
      KeyError: '{setting}'
    - "ERROR ValueError: invalid value for {setting} in {version}, raised in {code}"
  bad_timestamp:
    - "ERROR jwt.exceptions.ExpiredSignatureError: Signature has expired, {seconds}s ago, in {code}"
    - "ERROR SignatureExpired: the timestamp is {seconds}s outside the allowed window"
  handshake:
    - "WARN Invalid request: [SSL: SSLV3_ALERT_CERTIFICATE_EXPIRED] sslv3 alert certificate expired (_ssl.c:1000)"
  retransmits:
    - "WARN Socket error processing request_id={id}: TimeoutError: [Errno 110] Connection timed out"
  no_threads:
    - "ERROR RuntimeError: can't start new thread, in {code}"
  call_timeout:
    - "ERROR TimeoutError: {operation} on {peer}:{port} timed out after {ms}ms"
    - "ERROR ReadTimeout: (host='{peer}', port={port}): Read timed out after {ms}ms"
  call_no_host:
    - "ERROR socket.gaierror: failed to resolve '{peer}' ({reply})"
  call_refused:
    - "ERROR ConnectionRefusedError: [Errno 111] Connect call failed ('{peer}', {port})"
    - "ERROR Failed to establish a new connection to {peer}:{port}: [Errno 111] Connection refused"
  call_handshake:
    - "ERROR ssl.SSLCertVerificationError for {peer}:{port}: [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: certificate has expired (_ssl.c:1000)"
  call_deadlock:
    - "ERROR OperationalError in {code}: {operation} on {peer}: {reply}"
  call_disk_full:
    - "ERROR OperationalError in {code}: {operation} on {peer}: {reply}"
  call_garbled:
    - |-
      ERROR could not parse the answer of {peer} to {operation}
      Traceback (most recent call last):
        File "/app/handlers.py", line 109, in {code}
          items = answer["items"]
      KeyError: 'items'
    - "ERROR ValidationError: the answer of {peer} to {operation} does not match the schema [type=missing]"
held_out:
  chronic:
    - "WARN FutureWarning: Possible nested set at position 4"
    - "WARN SyntaxWarning: invalid escape sequence in a docstring"
    - "WARN PendingDeprecationWarning: the name multipart will be retired"
    - "WARN RuntimeWarning: a naive datetime was given, assuming UTC"
  crashed:
    - |-
      FATAL App failed to load
      Traceback (most recent call last):
        File "/srv/app/boot.py", line 27, in {code}
      ImproperlyConfigured: {setting} cannot be blank
  crashed_on_message:
    - |-
      FATAL exiting on the record at offset {id}
      Traceback (most recent call last):
        File "/srv/app/tasks.py", line 73, in {code}
      RecursionError: maximum recursion depth exceeded
  crashed_on_request:
    - |-
      FATAL exiting on the input of {operation}
      Fatal Python error: Aborted
        File "/srv/app/views.py", line 58 in {code}
  memory_pressure:
    - WARN gc.collect() ran for {ms}ms, rss is at {pct}%
  pool_empty:
    - "ERROR PoolTimeout: couldn't get a connection to {peer} after 3.00 sec, {used} of {limit} are lent out"
  exception:
    - |-
      ERROR {operation} raised
      Traceback (most recent call last):
        File "/srv/app/views.py", line 149, in {code}
      ZeroDivisionError: division by zero
  handshake:
    - "ERROR ssl.SSLError in do_handshake: the client sent alert 45"
  call_timeout:
    - "ERROR asyncio.TimeoutError: gave {peer} {ms}ms for {operation}"
  call_refused:
    - "ERROR OSError: sock.connect(('{peer}', {port})) gave ECONNREFUSED"
  call_handshake:
    - "ERROR ssl.SSLError: verify_code 10 for the chain of {peer}"
