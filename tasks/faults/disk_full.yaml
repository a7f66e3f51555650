summary: Files pile up until the disk is full.
signature: Disk at 100%; writes fail while reads go on. No client's requests have changed.
forms:
  - kinds: [database]
    seats: [revision, config, disk]
    levers: {disk_growth: [0.15, 0.25]}
changes:
  revision:
    - Keep a copy of each changed record in a history store
    - Write nightly dumps to the data volume
    - Remove the cleanup task for old log files from the image
  config:
    - Keep transaction logs on disk for 90 days
    - Log each statement to a file on the data volume
    - Turn off pruning of local snapshots
runbook:
  signs: [disk_full]
  words: [disk, volume, log, dump, snapshot, history, retention, prun]
  remedies: [expand_disk, rollback_deployment, revert_config]
