line: "[{date} {time}Z {level} Runner] {message}"
like: generic
wordings:
  request:
    - INFO job {id} completed in {ms}ms
  request_slow:
    - WARN job {id} needed {ms}ms
  request_failed:
    - ERROR job {id} was lost
  chronic:
    - WARN a newer runner version is available
    - INFO cleaned the work folder
  cpu_contention:
    - WARN a process that is no step of any job is using the CPU
    - WARN the heartbeat was late, load average is far above the core count
