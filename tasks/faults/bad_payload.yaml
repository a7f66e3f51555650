summary: A service answers with success and with content that its callers cannot use.
signature: Callers fail on parsing its answers, whose size has changed, while it and the calls to it show no errors.
forms:
  - kinds: [service]
    seats: [revision, config]
    levers: {bad_payload: [0.4, 0.7]}
    partial: {bad_payload: [0.12, 0.25]}
    comes_and_goes: may
changes:
  revision:
    - Rename the response fields to match the style guide
    - Return ids as strings in responses
    - Wrap list responses in a paging envelope
    - Leave empty fields out of responses
  config:
    - Switch responses to the compact encoding
    - Make version 2 the default response format
    - Turn on snake_case field names in responses
runbook:
  signs: [bad_answers]
  words: [response, format, encoding, field, serializ]
  remedies: [rollback_deployment, revert_config]
