spec_version: 1
name: incident-env
version: 0.1.0
description: A fast, causal simulator for training and judging on-call agents
type: space
runtime: fastapi
app: incident_env.server:app
port: 8000

validation:
  reward:
    range: [-0.4, 1.0]  # of one step: from a wrong declaration to a full score with reward=outcome
    oracle_tolerance: 0.0
    floor_margin: 0.5
  resources:
    cpu: 1
    memory_mb: 2048  # for the server and its two children
    disk_mb: 2048
    episode_timeout_s: 300
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [sre, incident-response]
