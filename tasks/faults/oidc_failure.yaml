summary: The cloud no longer trusts the identity that a pipeline presents.
signature: Every run of one pipeline stops at a step that is refused its cloud role.
forms:
  - kinds: [pipeline]
    seats: [config, revision]
    levers: {denied: 1}
changes:
  revision:
    - Request the identity token with a new audience
    - Move the deploy job to an environment with another token subject
    - Assume the cloud role from a reusable workflow
  config:
    - Narrow the role's trust policy to the release branch
    - Customize the subject claim of the identity token
    - Point the pipeline at the new cloud account's role
runbook:
  signs: [runs_stop]
  words: [role, identity, token, trust, oidc]
  remedies: [rollback_workflow, revert_config]
