summary: The process exits as soon as it starts.
signature: No pod ready and restarts climbing; callers' connections are refused.
forms:
  - kinds: [service, job, consumer]
    seats: [revision, config]
    levers: {crash: 1}
    lead_s: [15, 60]
changes:
  revision:
    - Validate the settings at startup and exit on any problem
    - Reorder module initialization at startup
    - Build the handler table at boot instead of on first use
    - Upgrade the bootstrap framework and its settings loader
  config:
    - Remove environment variables that look unused at startup
    - Convert the startup settings file to the nested layout
    - Render the boot settings from the new template
runbook:
  signs: [crashing]
  words: [startup, boot, init, setting]
  remedies: [rollback_deployment, revert_config]
