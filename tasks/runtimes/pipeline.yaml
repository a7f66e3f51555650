line: "{date}T{time}Z [{level}] {message}"
like: generic
# In the order of a run, each with the conditions that can end a run there.
# Each step has several, so its name alone does not tell what went wrong.
steps:
  install dependencies: [call_denied, bad_setting]
  build: [call_denied, bad_setting, exception]
  test: [bad_setting, exception]
  assume role: [call_denied, lock_wait]  # an environment's rule may hold the role back until a check passes
  deploy: [call_denied, bad_setting, lock_wait]
  canary gate: [call_denied, exception, lock_wait]
  verify release: [exception, lock_wait]
wordings:
  request:
    - INFO run {id} passed in {ms}ms
  request_failed:
    - ERROR run {id} failed after {ms}ms
  request_slow:
    - WARN run {id} took {ms}ms
  chronic:
    - WARN this workflow uses a runtime that is deprecated
    - WARN no files matched the artifact path, nothing was uploaded
    - WARN the set-output command is deprecated
    - WARN the linter left notes on lines that this commit did not touch
    - WARN unexpected input 'fetch-tags' was ignored
  started:
    - INFO workflow {version} of {service} was loaded
  stopped:
    - INFO workflow {version} of {service} was unloaded, its runs were left to finish
  crashed:
    - "FATAL invalid workflow file: unrecognized named value '{setting}'"
    - "FATAL invalid workflow file: a job depends on one that does not exist"
  stuck_threads:
    - WARN {used} of {limit} runs have printed nothing for over 60s
  queue_full:
    - ERROR run {id} was not started, {used}/{limit} concurrent runs are in progress
  shedding:
    - WARN run {id} was skipped by the operator's admission rule
  exception:
    - ERROR 1 test failed in run {id}, expected a value within the timeout
    - ERROR assertion failed in run {id}, the order of results differs
  bad_setting:
    - ERROR the lock file does not satisfy the manifest in run {id}
    - ERROR cannot resolve dependencies, two pins conflict
  lock_wait:
    - WARN run {id} has waited {ms}ms for the canary analysis
  call_heavy:
    - WARN a job on {peer} sent data to a host outside the allow list
  call_timeout:
    - ERROR the step that uses {peer} was canceled after {ms}ms in run {id}
  call_denied:
    - "ERROR could not assume the role with this web identity, so {peer} answered: {reply}"
  call_garbled:
    - ERROR the step that uses {peer} failed its check in run {id}
    - ERROR what {peer} returned was rejected in run {id}
  call_failed:
    - "ERROR the step that uses {peer} failed in run {id}: {reply}"
held_out:
  request:
    - "INFO build {id}: green, {ms}ms"
  request_failed:
    - "ERROR build {id}: red, {ms}ms"
  request_slow:
    - "WARN build {id}: {ms}ms"
  chronic:
    - WARN the image label that this job asks for will soon mean a newer release
    - WARN the coverage report has no base to compare with
    - INFO some packages are looking for funding
    - WARN the job summary was cut to fit
  started:
    - INFO {service} now builds from definition {version}
  stopped:
    - INFO {service} takes no more builds from definition {version}
  crashed:
    - FATAL definition {version} does not parse near {setting}
  stuck_threads:
    - WARN {used}/{limit} builds have been silent for a minute
  queue_full:
    - ERROR no slot for build {id} ({used} of {limit})
  shedding:
    - WARN build {id} fell in the share that is set to be dropped
  exception:
    - ERROR the suite went red in build {id}
  bad_setting:
    - ERROR frozen install refused in build {id}
  lock_wait:
    - "WARN build {id}: still no verdict on the trial pods after {ms}ms"
  call_heavy:
    - WARN unusual outbound volume from our job on {peer}
  call_denied:
    - "ERROR the token of build {id} bought no session, and {peer} said: {reply}"
  call_garbled:
    - ERROR build {id} could not use what it got from {peer}
changes:
  revision:
    - Give the workflow's steps clearer names
    - Add a status badge to the README
    - Fix a typo in the job summary
    - Reindent the workflow file
    - Document how to run the checks locally
    - Update the code owners file
    - Put the commit subject in the run's title
    - Remove a commented-out step
  config:
    - Update the pipeline's description
    - Send success notices to the new chat channel
    - Set the team label for cost reports
    - Move the pipeline to the team's folder
    - Update the owner's contact address
    - Show timestamps in the run's log
    - Point the runbook link at the new wiki
    - Pin the pipeline to the team's dashboard
