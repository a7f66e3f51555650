classic: true
actions:
  - check_health
  - check_metrics
  - read_logs
  - run_db_query
  - restart_service
  - rollback_deployment
  - declare_rca
fault_types:
  - bad_deployment
  - canary_misconfiguration
  - cert_expired
  - clock_skew
  - connection_pool_exhausted
  - cpu_spike
  - crash_loop
  - deadlock
  - disk_full
  - memory_eviction
  - memory_leak
  - rate_limit_exceeded
  - slow_query
  - thread_pool_exhausted
