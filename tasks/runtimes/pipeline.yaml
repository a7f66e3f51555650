line: "{date}T{time}Z [{level}] {message}"
like: generic
wordings:
  request:
    - INFO run {id} passed in {ms}ms
  request_slow:
    - WARN run {id} took {ms}ms
  request_failed:
    - ERROR run {id} failed after {ms}ms
  chronic:
    - WARN this workflow uses a runtime that is deprecated
    - WARN no files matched the artifact path, nothing was uploaded
  started:
    - INFO workflow {version} of {service} was loaded
  exception:
    - ERROR 1 test failed in run {id}, expected a value within the timeout
    - ERROR assertion failed in run {id}, the order of results differs
  bad_setting:
    - ERROR the lock file does not satisfy the manifest in run {id}
    - ERROR cannot resolve dependencies, two pins conflict
  lock_wait:
    - WARN run {id} has waited {ms}ms for the canary analysis
  call_denied:
    - "ERROR not authorized to assume the role with this web identity, so {peer} was not reached"
  call_garbled:
    - ERROR the step that uses {peer} failed its check in run {id}
    - ERROR what {peer} returned was rejected in run {id}
  call_heavy:
    - WARN a job on {peer} sent data to a host outside the allow list
held_out:
  request:
    - "INFO build {id}: green, {ms}ms"
  request_slow:
    - "WARN build {id}: {ms}ms"
  request_failed:
    - "ERROR build {id}: red, {ms}ms"
  exception:
    - ERROR the suite went red in build {id}
  bad_setting:
    - ERROR frozen install refused in build {id}
  call_heavy:
    - WARN unusual outbound volume from our job on {peer}
