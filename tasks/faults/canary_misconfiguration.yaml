summary: A canary runs with a missing or invalid setting.
signature: Only the pods of the new version fail, so only a share of requests does.
forms:
  - kinds: [service, consumer]
    seats: [revision]
    levers: {bad_setting: [0.85, 1]}
    lead_s: [15, 60]
    pods: canary
changes:
  revision:
    - Read the storage settings from new environment variables
    - Rename the environment variables to a common prefix
    - Drop the built-in defaults of settings that are read on first use
runbook:
  signs: [one_version_fails]
  words: [environment, variable, setting, default]
  remedies: [rollback_deployment]
