# One wrong thing in a cluster, among harmless changes. The faults are in tasks/kubernetes-faults/.
family: raw-task
difficulty: hard
max_steps: 40
raw:
  topologies: [sock-shop, hotel-reservation, online-boutique]
  held_out_topologies: [online-boutique]
  generated_share: 0.8
  generated_sizes: [8, 20]
  changes: {harmless_rollout: 2, harmless_edit: 3}
  changes_each: [3, 5]
  nuisances: [harmless_failure]
  faults:
    - no_node_has_label
    - taint_or_cordon
    - anti_affinity_cannot_hold
    - request_fits_no_node
    - preemption
    - quota_used_up
    - quota_wants_a_size
    - pod_not_admitted
    - webhook_fails
    - webhook_rewrites_pods
    - no_such_image
    - registry_out_of_reach
    - referenced_object_missing
    - init_container_fails
    - wrong_command
    - image_crashes
    - bad_image_on_many
    - sidecar_takes_the_port
    - readiness_never_passes
    - liveness_never_passes
    - liveness_too_eager
    - scaled_to_zero
    - rollout_drains_first
    - autoscaler_cannot_help
    - selector_matches_nothing
    - selector_matches_too_much
    - wrong_target_port
    - service_deleted
    - node_local_traffic
    - path_to_wrong_backend
    - uneven_balancing
    - wrong_resolver
    - cluster_zone_broken
    - pod_isolated
    - bad_pod_network
    - partition
    - no_such_claim_or_class
    - no_volume_fits
    - volume_on_another_node
    - mount_unusable
    - role_lacks_a_verb
    - server_drops_the_login
    - client_has_a_wrong_secret
    - tls_unusable
    - address_wrong
    - flag_turns_on_errors
    - flag_turns_on_cost
    - answers_altered
    - costly_filter_rule
    - stuck_in_the_data
    - store_swamped
    - database_read_only
    - memory_limit_too_low
    - cpu_limit_too_low
    - stress
    - traffic_surge
    - retry_storm
    - collection_eats_capacity
    - kubelet_down
    - daemon_down
    - node_pressure
    - clock_drift
    - scheduled_actor
