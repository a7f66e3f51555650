summary: A consumer group deals out its partitions again and again, and hardly works in between.
signature: Lag grows while the group rebalances several times a minute.
forms:
  - kinds: [consumer]
    seats: [config, revision]
    levers: {rebalancing: [0.93, 0.98]}
changes:
  revision:
    - Send group heartbeats from the processing loop
    - Resubscribe to the topics after each batch
    - Create a new group member for each unit of work
  config:
    - Lower max.poll.interval.ms to notice dead members sooner
    - Set the group's session timeout close to its heartbeat interval
    - Turn off static group membership
runbook:
  signs: [rebalancing]
  words: [group, member, heartbeat, session, subscri, resubscri]
  remedies: [rollback_deployment, revert_config]
