summary: Tests fail at random.
signature: Runs stop at a step whose tests fail, and the same commit may pass when it is tried again.
forms:
  - kinds: [pipeline]
    seats: [revision]
    levers: {exception: [0.35, 0.6]}
changes:
  revision:
    - Run the tests in parallel against one shared fixture
    - Shuffle the order of the tests
    - Replace polling in the tests with short fixed sleeps
runbook:
  signs: [runs_stop]
  words: [test, assert, suite]
  remedies: [rollback_workflow]
