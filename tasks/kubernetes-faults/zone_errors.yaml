summary: A service's pods fail some of their requests in one zone alone, and pass their probes there.
group: routing
target: {kinds: [service], replicas: [3, 1000]}
rivals: [zone_errors, tenant_errors, wrong_answers]
flaw:
  hardness: [partial]
  behaviour: {levers: {bad_setting: [0.3, 0.6]}, zone: <one_zone>}
  rises: >-
    max(sum by (pod) (rate(<histogram>_count{<job_label>="<job>", <status_label>=~"5.."}[4m])))
  releases: [Prefer the object store in the pod's own zone, Take the region from the node's metadata]
  settings: {LOCALITY: [preferred, required], ZONAL_ENDPOINTS: ["false", "true"]}
  flags: [zone_affinity, zonal_buckets]
  held_out: [zonal_buckets]
