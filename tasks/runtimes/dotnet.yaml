line: "{date}T{time}Z {level}: {message}"
levels: {INFO: info, WARN: warn, ERROR: fail, FATAL: crit}
like: generic
wordings:
  request:
    - INFO Request finished {operation} {status} in {ms}ms
  request_failed:
    - ERROR Request finished {operation} {status} in {ms}ms
  chronic:
    - WARN Storing keys in a directory that may not be persisted outside of the container
    - WARN Failed to determine the https port for redirect
    - WARN No XML encryptor configured, a key may be stored in unencrypted form
    - WARN Overriding HTTP_PORTS '8080', binding to the values defined by URLS
    - "WARN The WebRootPath was not found: /app/wwwroot"
  started:
    - INFO Microsoft.Hosting.Lifetime[0] Application {service} {version} is starting
  stopped:
    - INFO Microsoft.Hosting.Lifetime[0] Application is shutting down...
  crashed:
    - |-
      FATAL Unhandled exception. System.InvalidOperationException: Section '{setting}' not found in configuration.
         at Microsoft.Extensions.Configuration.ConfigurationExtensions.GetRequiredSection(IConfiguration configuration, String key)
         at Program.<Main>$(String[] args) in /src/Program.cs:line 22
    - |-
      FATAL Unhandled exception. System.TypeInitializationException: A type initializer threw an exception.
       ---> System.ArgumentNullException: Value cannot be null. (Parameter 'source')
         at {code}()
         at Program.<Main>$(String[] args) in /src/Program.cs:line 41
    - |-
      FATAL Hosting failed to start
      Microsoft.Extensions.Options.OptionsValidationException: validation failed for '{setting}'
         at Microsoft.Extensions.Hosting.Internal.Host.StartAsync(CancellationToken cancellationToken)
  crashed_on_message:
    - |-
      FATAL BackgroundService failed at offset {id}, the host is stopping
      System.FormatException: Unrecognized Guid format.
         at System.Guid.Parse(String input)
         at {code}(Message message)
  crashed_on_request:
    - |-
      FATAL Unhandled exception while reading the body of {operation}
      System.ArgumentNullException: Value cannot be null. (Parameter 'key')
         at {code}(Request request)
         at System.Threading.ThreadPoolWorkQueue.Dispatch()
  out_of_memory:
    - "FATAL Unhandled exception. System.OutOfMemoryException: Exception of type 'System.OutOfMemoryException' was thrown."
    - FATAL Out of memory.
  memory_pressure:
    - WARN blocking gen2 collection took {ms}ms, memory load is {pct}%
  stuck_threads:
    - WARN {used} of {limit} thread pool workers have been in Monitor.Wait at {code} for over 60s
    - |-
      WARN {used} of {limit} thread pool workers have been blocked for over 60s
         at System.Threading.Tasks.Task.InternalWait(Int32 millisecondsTimeout, CancellationToken cancellationToken)
         at {code}(Request request)
  queue_full:
    - ERROR Connection id "{id}" rejected, the maximum of {limit} concurrent connections has been reached
  pool_empty:
    - |-
      ERROR System.InvalidOperationException: Timeout expired before obtaining a connection to {peer} from the pool, {used}/{limit} in use
         at ConnectionPool.RentAsync(CancellationToken cancellationToken)
         at {code}(Request request)
  exception:
    - |-
      ERROR An unhandled exception was thrown by the application in {operation}
      System.NullReferenceException: Object reference not set to an instance of an object.
         at {code}(Request request)
         at System.Threading.ExecutionContext.RunInternal(ExecutionContext executionContext, ContextCallback callback, Object state)
    - |-
      ERROR System.InvalidOperationException: Sequence contains no elements
         at System.Linq.ThrowHelper.ThrowNoElementsException()
         at System.Linq.Enumerable.First[TSource](IEnumerable`1 source)
         at {code}(Request request)
  bad_setting:
    - |-
      ERROR {operation} failed on {version}
      System.ArgumentException: The value cannot be an empty string. (Parameter '{setting}')
         at {code}(Request request)
    - |-
      ERROR OptionsValidationException: invalid value for {setting} in {version}
         at {code}(Request request)
  bad_timestamp:
    - "ERROR SecurityTokenExpiredException: IDX10223: Lifetime validation failed. The token expired {seconds}s ago"
  handshake:
    - |-
      ERROR Failed to authenticate HTTPS connection
      System.Security.Authentication.AuthenticationException: Authentication failed, see inner exception.
       ---> Interop+Crypto+OpenSslCryptographicException: error:0A000415:SSL routines::sslv3 alert certificate expired
  cpu_contention:
    - WARN Microsoft.AspNetCore.Server.Kestrel[22] the heartbeat has been running for longer than "00:00:01"
  retransmits:
    - WARN Connection id "{id}" was closed, the client read the response below MinResponseDataRate
  no_threads:
    - |-
      ERROR System.Threading.ThreadStartException: Thread failed to start.
         at System.Threading.Thread.StartCore()
         at {code}(Request request)
  call_timeout:
    - "ERROR System.TimeoutException: {operation} on {peer} did not complete in {ms}ms"
    - "ERROR System.Threading.Tasks.TaskCanceledException: {operation} on {peer}:{port} was canceled after {ms}ms"
  call_no_host:
    - "ERROR System.Net.Sockets.SocketException: cannot resolve {peer}:{port} ({reply})"
  call_refused:
    - |-
      ERROR System.Net.Sockets.SocketException (111): Connection refused ({peer}:{port})
         at System.Net.Sockets.Socket.AwaitableSocketAsyncEventArgs.ThrowException(SocketError error, CancellationToken cancellationToken)
         at {code}(Request request)
    - "ERROR {operation} failed with SocketException (111): Connection refused ({peer}:{port})"
  call_handshake:
    - |-
      ERROR The SSL connection to {peer}:{port} could not be established
       ---> System.Security.Authentication.AuthenticationException: The remote certificate is invalid because of errors in the certificate chain: NotTimeValid
  call_deadlock:
    - |-
      ERROR DbUpdateException: {operation} on {peer} failed
       ---> {reply}
         at {code}(Request request)
  call_disk_full:
    - |-
      ERROR DbUpdateException: {operation} on {peer} failed
       ---> {reply}
         at {code}(Request request)
  call_garbled:
    - |-
      ERROR could not parse the answer of {peer} to {operation}
      System.Text.Json.JsonException: The JSON value could not be converted to System.Int64. Path: $.id
         at System.Text.Json.ThrowHelper.ReThrowWithPath(ReadStack& state, Utf8JsonReader& reader, Exception ex)
         at {code}(Request request)
held_out:
  chronic:
    - WARN Model.Validation[30000] no store type was given for a decimal property
    - WARN Query[10103] First is used without OrderBy
    - WARN ResourceManagerStringLocalizer has no entry for Footer.Legal
    - WARN The cookie 'prefs' has SameSite=None without Secure
  crashed:
    - |-
      FATAL Application startup exception
      System.FormatException: {setting} could not be read
         at Startup.ConfigureServices(IServiceCollection services)
  crashed_on_message:
    - |-
      FATAL Process terminated on the record at offset {id}
      System.OverflowException: Value was either too large or too small for an Int32.
         at {code}(Message message)
  crashed_on_request:
    - |-
      FATAL Stack overflow on the input of {operation}
         at {code}(Request request)
         at {code}(Request request)
  memory_pressure:
    - WARN GC suspended the runtime for {ms}ms, {pct}% of GCHeapHardLimit is committed
  exception:
    - |-
      ERROR {operation} faulted
      System.InvalidCastException: Specified cast is not valid.
         at {code}(Request request)
  call_timeout:
    - "ERROR Polly.Timeout.TimeoutRejectedException: {peer} used up its {ms}ms"
  call_refused:
    - ERROR ConnectAsync to {peer}:{port} ended with SocketError.ConnectionRefused
  call_handshake:
    - "ERROR SslStream refused {peer}: RemoteCertificateChainErrors (NotTimeValid)"
