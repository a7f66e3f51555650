line: "[{date} {time}Z {level} Runner] {message}"
like: generic
wordings:
  request:
    - INFO job {id} completed in {ms}ms
  request_failed:
    - ERROR job {id} was lost
  request_slow:
    - WARN job {id} needed {ms}ms
  chronic:
    - WARN a newer runner version is available
    - INFO cleaned the work folder
    - INFO pruned the images that no job has used for a week
    - WARN git printed a hint about the default branch name
  stopped:
    - INFO received SIGTERM, the listener exits once its job is done
  queue_full:
    - WARN job {id} is waiting for a runner, {used}/{limit} slots are busy
  shedding:
    - WARN job {id} was declined by the operator's admission rule
  cpu_contention:
    - WARN a process that is no step of any job is using the CPU
    - WARN the heartbeat was late, the listener was not scheduled
  retransmits:
    - WARN the log upload of job {id} timed out and was sent again
held_out:
  request:
    - "INFO Job {id} result: Succeeded, {ms}ms"
  request_failed:
    - "ERROR Job {id} result: Abandoned"
  request_slow:
    - "WARN Job {id} result: Succeeded, {ms}ms"
  chronic:
    - INFO Listening for Jobs
    - INFO removed old diagnostic logs
    - WARN the tool cache has no marker file, writing one
    - INFO renewed the session with the server
changes:
  revision:
    - Document the tools in the runner image
    - Add the source label to the image
    - Update the code owners file
    - Fix a typo in the job's greeting
    - Reformat the provisioning script
    - Describe the pool in the README
    - Add the licence file to the image
    - Print the image's version at the top of each job
  config:
    - Set the team label for cost reports
    - Point the runbook annotation at the new wiki
    - Update the pool's description
    - Fix a comment in the pool's settings
    - Rename the pool's dashboard folder
    - Update the owner's contact address
    - Update the chat channel annotation
    - Sort the keys of the settings file
