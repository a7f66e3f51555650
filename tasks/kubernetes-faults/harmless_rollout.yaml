summary: A service's template changes, and nothing comes of it.
harmless: true
target: {needed: false, replicas: [1, 2]}
variants:
  release:
    steps: [{build: {}}]
  telling_release:
    steps:
      - build:
          description: [Treat a missing field as a warning, Replace the hand-written formatter, Move to a newer base image, Warm the cache at start]
  log_level:
    steps: [{settings: {LOG_LEVEL: debug}}]
  filter:
    draw: {variable: [REQUEST_FILTER, WAF_RULE, BLOCK_PATTERN], pattern: ["^/(admin|debug)/", "\\.php$"]}
    steps: [{settings: {<variable>: <pattern>}}]
  timeouts:
    target: {needed: false, replicas: [1, 2], calls: {kinds: [service, database]}}
    steps: [{settings: {<timeout_variable>: <timeout_ms*1.25>, <retries_variable>: 1}}]
  address:
    target: {needed: false, replicas: [1, 2], calls: {kinds: [service, database]}}
    steps: [{settings: {<address_variable>: "<peer_service_name>.<peer_namespace>.svc:<peer_service_port>"}}]
  memory:
    steps: [{container: {resources: {limits: {memory: <memory_mb*1.25>Mi}}}}]
  cpu:
    steps: [{container: {resources: {requests: {cpu: <requested_millicores*0.8>m}}}}]
  probes:
    steps: [{container: {livenessProbe: {periodSeconds: 20, failureThreshold: 2}, readinessProbe: {timeoutSeconds: 4}}}]
  node_selector:
    steps: [{pod: {nodeSelector: {platform.example/pool: general}}}]
  resolver:
    steps: [{pod: {dnsConfig: {options: [{name: ndots, value: "3"}]}}}]
  sidecar:
    steps: [{pod: {containers: [{name: log-shipper, image: "fluent/fluent-bit:4.0.9"}]}}]
  init_container:
    steps: [{pod: {initContainers: [{name: settle, image: "busybox:1.37", command: [sleep, "2"]}]}}]
