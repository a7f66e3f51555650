# Services with six pipelines and their runners, secrets, actions and caches.
family: cicd
difficulty: hard
max_steps: 24
recipe:
  generated_share: 1
  generated_sizes: [6, 9]
  annex: cicd
  faults:
    compromised_runner: 1
    dependency_lock_conflict: 1
    flaky_tests: 1
    stuck_canary_gate: 1
    oidc_failure: 1
    broken_secret_rotation: 2
    poisoned_cache: 2
    runner_queue_flood: 2
    tampered_action: 2
    workflow_injection: 2
  further_causes:  # a bad release, whose rollback needs the broken pipeline
    - {where: blocked, faults: [bad_deployment, crash_loop], chance: 0.25}
  false_alarms: 0.1
  decoys:
    - {chance: 1, dispensable_only: true}
    - {chance: 0.8, dispensable_only: true}
    - {faults: [bad_deployment, cert_expired, crash_loop], chance: 0.7, dispensable_only: true}
    - {faults: [background_work], chance: 0.8}
  quirks: 1.5
  held_out:
    faults: {oidc_failure: revision, runner_queue_flood: config}
    wordings: 0.3
