# Fragmentation crowds entries out of the cache. The database takes the misses and looks far worse.
family: classic
difficulty: medium
max_steps: 15
topology: classic
causes:
  - {service: redis-cache, fault_type: memory_eviction, seat: process}
decoys:
  - {fault_type: background_work, among: [order-service, notification-service]}
