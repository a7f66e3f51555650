# Each task with its number of episodes, which take the seeds from 0 up.
split: train
tasks:
  task_cpu_spike: 5
  task_disk_full: 5
  task_db_connection_leak: 5
  task_redis_memory_eviction: 5
  task_deadlock_order_service: 5
  task_slow_query_postgres: 5
  task_api_rate_limit: 5
  task_ssl_cert_expired: 5
  task_auth_service_500: 5
  task_k8s_pod_crashloop: 5
  task_memory_leak: 5
  task_thread_starvation: 5
  task_canary_poison: 5
  task_clock_skew: 5
  task_expert: 5
  task_expert_long_horizon: 5
