# A healthy cluster with no incident, for trying tools and changes.
family: raw-task
difficulty: easy
max_steps: 500
raw:
  topologies: [sock-shop]
