summary: A consumer group deals out its partitions again and again, and hardly works in between.
signature: Lag grows while the group rebalances several times a minute.
forms:
  - kinds: [consumer]
    seats: [config, revision]
    levers: {rebalancing: [0.93, 0.98]}
