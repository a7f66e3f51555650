line: "{date} {time} [{level}] {message}"
like: generic
wordings:
  request:
    - INFO "{operation} HTTP/1.1" {status} {ms}ms req={id}
  request_failed:
    - ERROR "{operation} HTTP/1.1" {status} {ms}ms req={id}
  request_slow:
    - WARN "{operation} HTTP/1.1" {status} {ms}ms req={id}
  chronic:
    - WARN *{id} an upstream response is buffered to a temporary file
    - WARN *{id} a client request body is buffered to a temporary file
    - INFO *{id} client closed a keepalive connection
    - WARN *{id} using uninitialized "tenant" variable while logging request
    - WARN "ssl_stapling" ignored, no OCSP responder URL in the certificate
  started:
    - INFO start worker processes, {service} {version}
  stopped:
    - INFO signal 15 (SIGTERM) received, exiting
    - INFO worker process {id} exited with code 0
  crashed:
    - FATAL unknown "{setting}" variable
    - FATAL unexpected end of file, expecting ";" in /etc/nginx/conf.d/{service}.conf:48
    - FATAL dlopen() "/etc/nginx/modules/ngx_otel_module.so" failed in /etc/nginx/nginx.conf:3
  crashed_on_request:
    - 'FATAL worker process {id} exited on signal 11 (core dumped), last request: "{operation}"'
  out_of_memory:
    - FATAL worker process {id} exited on signal 9
    - FATAL container killed, reason=OOMKilled exit_code=137
  memory_pressure:
    - WARN *{id} ngx_slab_alloc() had to expire entries of a shared zone, memory is {pct}% used
  busy_thread:
    - WARN *{id} [lua] {code} held the worker's event loop for {ms}ms
  stuck_threads:
    - WARN {used} of {limit} worker_connections have been in the writing state for over 60s
  queue_full:
    - ERROR {limit} worker_connections are not enough
  shedding:
    - 'WARN *{id} request rejected with 503 by the "shed" split_clients rule, request: "{operation}"'
  pool_empty:
    - "ERROR *{id} max_conns={limit} reached with {used} active while connecting to upstream, upstream: {peer}"
  connection_held:
    - WARN *{id} [lua] a socket to {peer} was not given back with setkeepalive for over 60s
  exception:
    - |-
      ERROR *{id} lua entry thread aborted: runtime error: attempt to index a nil value
      stack traceback:
      coroutine 0:
          /etc/nginx/lua/handler.lua:64: in function '{code}'
  bad_setting:
    - 'ERROR *{id} invalid URL prefix in "", from ${setting} in {version}, request: "{operation}"'
  bad_timestamp:
    - "ERROR *{id} [lua] jwt rejected: 'exp' claim expired {seconds}s ago"
  throttled:
    - 'WARN *{id} limiting requests by zone "api" (rate={limit}r/s), request: "{operation}"'
  handshake:
    - "INFO *{id} SSL_do_handshake() failed (SSL: error:0A000415:SSL routines::sslv3 alert certificate expired:SSL alert number 45) while SSL handshaking"
  background_work:
    - "INFO http file cache: the cache loader has read {pct}% of /var/cache/nginx"
  cpu_contention:
    - WARN [lua] ngx.timer ran late, the worker was not scheduled
  retransmits:
    - "INFO *{id} client timed out (110: Connection timed out) while sending response to client"
  no_threads:
    - 'ERROR fork() failed while spawning "worker process" (11: Resource temporarily unavailable)'
  call_heavy:
    - 'WARN *{id} a large request body is being sent to upstream, upstream: {peer} "{operation}"'
  call_timeout:
    - 'ERROR *{id} upstream timed out (110: Connection timed out) after {ms}ms while reading response header from upstream, upstream: {peer}:{port} "{operation}"'
  call_no_host:
    - 'ERROR *{id} {peer} could not be resolved ({reply}), request: "{operation}"'
  call_refused:
    - 'ERROR *{id} connect() failed (111: Connection refused) while connecting to upstream, upstream: {peer}:{port} "{operation}"'
  call_handshake:
    - "ERROR *{id} upstream SSL certificate verify error: (10:certificate has expired) while SSL handshaking to upstream, upstream: {peer}:{port}"
  call_throttled:
    - 'WARN *{id} upstream answered "{reply}", upstream: {peer} "{operation}"'
  call_deadlock:
    - 'ERROR *{id} upstream answered "{reply}", upstream: {peer} "{operation}"'
  call_disk_full:
    - 'ERROR *{id} upstream answered "{reply}", upstream: {peer} "{operation}"'
  call_denied:
    - 'ERROR *{id} upstream answered "{reply}", upstream: {peer} "{operation}"'
  call_garbled:
    - 'ERROR *{id} upstream sent invalid chunked response while reading upstream, upstream: {peer} "{operation}"'
    - 'ERROR *{id} upstream sent invalid header while reading response header from upstream, upstream: {peer} "{operation}"'
  call_failed:
    - 'ERROR *{id} upstream answered "{reply}", upstream: {peer} "{operation}"'
  call_slow:
    - 'WARN *{id} upstream_response_time {ms}ms, upstream: {peer} "{operation}"'
held_out:
  chronic:
    - WARN could not build optimal variables_hash, ignoring variables_hash_bucket_size
    - WARN conflicting server name "_" on 0.0.0.0:80, ignored
    - WARN duplicate MIME type "text/html" in /etc/nginx/nginx.conf:41
    - WARN the "listen ... http2" directive is deprecated
  crashed:
    - FATAL invalid number of arguments in "proxy_pass" directive, near {setting}
  crashed_on_request:
    - FATAL worker process {id} exited on signal 6 while reading the client's body
  memory_pressure:
    - WARN *{id} posix_memalign() took {ms}ms, {pct}% is resident
  busy_thread:
    - WARN *{id} [lua] no yield from {code} in {ms}ms
  stuck_threads:
    - WARN {used}/{limit} connections have had no event for a minute
  queue_full:
    - WARN {limit} worker_connections are in use, reusing connections
  shedding:
    - WARN *{id} $drop is set for "{operation}", returning 503
  pool_empty:
    - "ERROR *{id} lua tcp socket queued connect timed out, {used}/{limit} in use, upstream: {peer}"
  exception:
    - 'ERROR *{id} js exception: TypeError: cannot get property "id" of undefined, at {code}'
  no_threads:
    - ERROR pthread_create() failed (11) for the aio pool
  call_timeout:
    - "ERROR *{id} proxy_read_timeout of {ms}ms passed, upstream: {peer}:{port}"
  call_refused:
    - "ERROR *{id} recv() failed (111) on a new connection, upstream: {peer}:{port}"
replies:
  queue_full:
    - 503 Service Temporarily Unavailable
  call_denied:
    - 401 Authorization Required
  throttled:
    - 429 Too Many Requests
changes:
  revision:
    - Fix a typo on the maintenance page
    - Update the favicon
    - Add a security.txt file
    - Document the location blocks
    - Reindent the server blocks
    - Update the code owners file
    - Add a syntax check to the repository's tests
    - Update the year in the error page's footer
  config:
    - Add the referrer to the access log format
    - Add the MIME type for web manifests
    - Hide the server version in error pages
    - Fix a comment in nginx.conf
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Leave robots.txt out of the access log
    - Rename the gateway's dashboard folder
