summary: A lock file no longer agrees with the manifest.
signature: Runs stop at a step that cannot resolve their dependencies.
forms:
  - kinds: [pipeline]
    seats: [revision, config]
    levers: {bad_setting: [0.85, 1]}
changes:
  revision:
    - Bump the HTTP client in the package manifest
    - Merge the lock file from the release branch
    - Add a date library to the package manifest
  config:
    - Install dependencies strictly from the lock file
    - Move the builds to the next major version of the package manager
    - Override a transitive dependency's version for the builds
runbook:
  signs: [runs_stop]
  words: [dependenc, package, lock, manifest, install, pin]
  remedies: [rollback_workflow, revert_config]
