line: "{date} {time} [{level}] {message}"
like: generic
wordings:
  chronic:
    - "WARN SLF4J: Class path contains multiple SLF4J providers"
    - "WARN JpaBaseConfiguration : spring.jpa.open-in-view is enabled by default"
    - "WARN HHH90000025: the dialect does not need to be specified explicitly"
    - WARN A Java agent has been loaded dynamically
    - "WARN MeterFilter : a gauge was registered twice, the second is ignored"
  started:
    - INFO Starting {service} {version} using Java 21 with PID 1
  stopped:
    - "INFO GracefulShutdown : Commencing graceful shutdown, waiting for active requests"
    - "INFO SpringApplicationShutdownHook : application context of {service} closed"
  crashed:
    - |-
      FATAL Application run failed
      java.lang.IllegalArgumentException: Could not resolve placeholder '{setting}'
          at org.springframework.util.PropertyPlaceholderHelper.parseStringValue(PropertyPlaceholderHelper.java:180)
          at org.springframework.boot.SpringApplication.run(SpringApplication.java:335)
    - |-
      FATAL Application run failed
      org.springframework.beans.factory.BeanCreationException: Invocation of init method failed
      Caused by: java.lang.NullPointerException: Cannot invoke "java.util.Map.get(Object)" because "this.rules" is null
          at {code}(Unknown Source)
          ... 23 more
    - |-
      FATAL Application run failed
      org.springframework.boot.context.properties.bind.BindException: Failed to bind properties under '{setting}'
      Caused by: java.lang.IllegalArgumentException: Illegal character at index 0
          ... 31 more
  crashed_on_message:
    - |-
      FATAL Uncaught exception in the listener thread at offset {id}, exiting
      java.lang.NullPointerException: Cannot invoke "String.length()" because "key" is null
          at {code}(Unknown Source)
          at java.base/java.lang.Thread.run(Thread.java:1583)
  crashed_on_request:
    - |-
      FATAL Uncaught exception while reading the body of {operation}, exiting
      java.lang.NullPointerException: Cannot invoke "String.isEmpty()" because "field" is null
          at {code}(Unknown Source)
          at java.base/java.lang.Thread.run(Thread.java:1583)
  out_of_memory:
    - "FATAL java.lang.OutOfMemoryError: Java heap space"
    - "FATAL Terminating due to java.lang.OutOfMemoryError: Java heap space"
  memory_pressure:
    - WARN Pause Full (G1 Compaction Pause) {ms}ms, heap {pct}% full afterwards
    - WARN JVM paused for {ms}ms, old generation at {pct}%
  busy_thread:
    - WARN thread RUNNABLE for {ms}ms at {code}, possible hot loop
    - WARN watchdog sampled the same frame for {ms}ms, a hot loop at {code}
  stuck_threads:
    - WARN StuckThreadDetectionValve reports {used} threads BLOCKED on a monitor at {code}
    - |-
      WARN {used} of {limit} threads WAITING (parking) for over 60s
          at java.base/jdk.internal.misc.Unsafe.park(Native Method)
          at java.base/java.util.concurrent.locks.LockSupport.park(LockSupport.java:221)
          at {code}(Unknown Source)
  queue_full:
    - "ERROR java.util.concurrent.RejectedExecutionException: task rejected, {used}/{limit} threads active"
    - ERROR maxThreads reached with {used}/{limit} threads active, dropping a connection
  pool_empty:
    - |-
      ERROR could not get a connection to {peer}
      java.sql.SQLTransientConnectionException: HikariPool-1 - Connection is not available, request timed out after 3000ms (total={limit}, active={used}, idle=0)
          at com.zaxxer.hikari.pool.HikariPool.createTimeoutException(HikariPool.java:686)
          at com.zaxxer.hikari.pool.HikariPool.getConnection(HikariPool.java:179)
          at {code}(Unknown Source)
    - "ERROR java.util.NoSuchElementException: Timeout waiting for idle object, pool={peer} active={used} maxTotal={limit}"
  connection_held:
    - |-
      WARN ProxyLeakTask : a connection to {peer} has been out of HikariPool-1 for over 60s
      java.lang.Exception: Apparent connection leak detected
          at com.zaxxer.hikari.HikariDataSource.getConnection(HikariDataSource.java:128)
          at {code}(Unknown Source)
  exception:
    - |-
      ERROR {operation} threw an exception
      java.lang.NullPointerException: Cannot invoke "java.util.List.size()" because "items" is null
          at {code}(Unknown Source)
          at java.base/java.lang.reflect.Method.invoke(Method.java:580)
          at java.base/java.lang.Thread.run(Thread.java:1583)
    - |-
      ERROR unhandled exception, request_id={id}
      java.util.NoSuchElementException: No value present
          at java.base/java.util.Optional.orElseThrow(Optional.java:377)
          at {code}(Unknown Source)
          ... 48 more
  bad_setting:
    - |-
      ERROR {operation} failed on {version}
      java.lang.IllegalStateException: Required key '{setting}' not found
          at org.springframework.core.env.AbstractEnvironment.getRequiredProperty(AbstractEnvironment.java:575)
          at {code}(Unknown Source)
    - |-
      ERROR java.lang.IllegalArgumentException: invalid value for {setting} in {version}
          at {code}(Unknown Source)
  bad_timestamp:
    - "ERROR io.jsonwebtoken.ExpiredJwtException: JWT expired {seconds}s ago, in {code}"
    - "ERROR JwtValidationException: the timestamp is {seconds}s outside the allowed window"
  handshake:
    - "ERROR javax.net.ssl.SSLHandshakeException: Received fatal alert: certificate_expired"
  cpu_contention:
    - "WARN JvmPauseMonitor : detected a pause in the JVM or its host, no GCs detected"
    - WARN scheduled task started late, its thread was RUNNABLE but not scheduled
  retransmits:
    - "WARN ClientAbortException: java.io.IOException: Connection timed out, request_id={id}"
    - WARN java.net.SocketTimeoutException while writing the response of request_id={id}
  no_threads:
    - |-
      ERROR java.lang.OutOfMemoryError: unable to create native thread
          at java.base/java.lang.Thread.start0(Native Method)
          at {code}(Unknown Source)
    - WARN [os,thread] Failed to start thread, pthread_create failed (EAGAIN)
  rebalancing:
    - "INFO ConsumerCoordinator : Request joining group due to: group is already rebalancing"
    - "WARN CommitFailedException: this consumer is no longer part of the active generation"
  unreadable:
    - |-
      ERROR RecordDeserializationException: Error deserializing the value at offset {id}
      Caused by: org.apache.avro.AvroTypeException: Found string, expecting long
          at {code}(Unknown Source)
  call_fenced:
    - "ERROR KafkaException: {operation} on {peer} failed: {reply}"
  call_timeout:
    - "ERROR java.net.SocketTimeoutException: Read timed out after {ms}ms, {operation} on {peer}"
    - "ERROR java.util.concurrent.TimeoutException: no reply from {peer}:{port} in {ms}ms"
  call_no_host:
    - "ERROR java.net.UnknownHostException: {peer}: {reply}"
  call_refused:
    - |-
      ERROR {operation} on {peer}:{port} failed
      java.net.ConnectException: Connection refused
          at java.base/sun.nio.ch.Net.pollConnect(Native Method)
          at {code}(Unknown Source)
    - "ERROR java.net.ConnectException: Connection refused: {peer}:{port}"
  call_handshake:
    - |-
      ERROR javax.net.ssl.SSLHandshakeException: PKIX path validation failed for {peer}:{port}
      Caused by: java.security.cert.CertPathValidatorException: validity check failed
      Caused by: java.security.cert.CertificateExpiredException: NotAfter has passed
  call_deadlock:
    - "ERROR org.springframework.dao.ConcurrencyFailureException: {operation} on {peer}; {reply}"
  call_disk_full:
    - "ERROR org.springframework.dao.DataAccessResourceFailureException: {operation} on {peer}; {reply}"
  call_garbled:
    - |-
      ERROR could not parse the answer of {peer} to {operation}
      com.fasterxml.jackson.databind.exc.MismatchedInputException: Missing required creator property 'id'
          at com.fasterxml.jackson.databind.ObjectMapper.readValue(ObjectMapper.java:3848)
          at {code}(Unknown Source)
    - "ERROR InvalidProtocolBufferException: the answer of {peer} to {operation} has an invalid wire type"
held_out:
  chronic:
    - WARN sun.misc.Unsafe::objectFieldOffset has been called by a library
    - "WARN BeanPostProcessorChecker : a bean is not eligible for auto-proxying"
    - "WARN ResourceBundleMessageSource : no bundle for locale en_GB, using the default"
    - "WARN logback : the layout element is deprecated"
  crashed:
    - |-
      FATAL Exception in thread "main" java.lang.ExceptionInInitializerError
      Caused by: java.util.MissingResourceException: no entry for {setting}
          at {code}(Unknown Source)
  crashed_on_message:
    - |-
      FATAL Listener died on the record at offset {id}
      java.lang.StackOverflowError
          at {code}(Unknown Source)
          at {code}(Unknown Source)
  crashed_on_request:
    - |-
      FATAL Worker died on the input of {operation}
      java.lang.StackOverflowError
          at {code}(Unknown Source)
          at {code}(Unknown Source)
  out_of_memory:
    - "FATAL java.lang.OutOfMemoryError: GC overhead limit exceeded"
  memory_pressure:
    - WARN Pause Young (G1 Evacuation Pause) (Evacuation Failure) {ms}ms, {pct}% occupied
  pool_empty:
    - "ERROR PoolExhaustedException: no connection to {peer} came free [size:{limit}; busy:{used}; idle:0]"
  exception:
    - |-
      ERROR {operation} ended abruptly
      java.lang.ClassCastException: class java.lang.Integer cannot be cast to class java.lang.Long
          at {code}(Unknown Source)
          ... 52 more
  handshake:
    - "ERROR SecureNioChannel : handshake ended with the client's alert certificate_expired"
  call_timeout:
    - "ERROR io.netty.handler.timeout.ReadTimeoutException: {peer}:{port} was silent for {ms}ms"
  call_refused:
    - "ERROR AnnotatedConnectException: finishConnect(..) failed with error(-111): {peer}:{port}"
  call_handshake:
    - "ERROR SSLHandshakeException: the chain of {peer} was refused, reason EXPIRED"
