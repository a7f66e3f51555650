summary: Files pile up until the disk is full.
signature: Disk at 100%; writes fail while reads go on. No client's requests have changed.
forms:
  - kinds: [database]
    seats: [revision, config, disk]
    levers: {disk_growth: [0.15, 0.25]}
