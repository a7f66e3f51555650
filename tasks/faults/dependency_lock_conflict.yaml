summary: A lock file no longer agrees with the manifest.
signature: Runs stop where they install their dependencies.
forms:
  - kinds: [pipeline]
    seats: [revision, config]
    levers: {bad_setting: [0.85, 1]}
