"""The first look round a cluster: a few commands, each cut by jq to one line for each thing worth knowing."""

from .terminal import Json

_HEAD = (
    'def head: {kind, ns: (.metadata.namespace // ""), name: .metadata.name,'
    " at: ([.metadata.managedFields[]?.time, .metadata.creationTimestamp] | max)};"
)


def _since(minutes: int) -> str:
    return f"--arg since $(date -u -d '{minutes} minutes ago' +%Y-%m-%dT%H:%M:%SZ)"


def _listing(kinds: str, fields: str, since: str = "") -> str:
    get = f"kubectl get {kinds} -A -o json --show-managed-fields"
    return f"{get} | jq -c {since} '{_HEAD} .items[] | {fields}'"


def selector_of(labels: Json) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


WORKLOADS = """date -u '+{"kind":"Clock","now":"%Y-%m-%dT%H:%M:%SZ"}'; """ + _listing(
    "deploy,sts,ds",
    ".spec.template.spec as $pod | head + {born: .metadata.creationTimestamp,"
    " want: (.spec.replicas // .status.desiredNumberScheduled),"
    " ready: (.status.readyReplicas // .status.numberReady), labels: .spec.template.metadata.labels,"
    " selector: .spec.selector.matchLabels, ports: [$pod.containers[].ports[]? | [.name, .containerPort]],"
    " pull_secret: $pod.imagePullSecrets[0].name,"
    " priority: $pod.priorityClassName, uses: [($pod.containers[] | (.envFrom[]?[], .env[]?.valueFrom[]?)"
    " | .name?), ($pod.volumes[]? | .configMap.name, .secret.secretName, .persistentVolumeClaim.claimName)"
    " | values] | unique, drains: (.spec.strategy"
    ' | .type == "Recreate" or .rollingUpdate.maxUnavailable == "100%")}'
    " | with_entries(select(.value))",
)

PODS = (
    f"kubectl get pods -A -o json | jq -c {_since(10)} '"
    '[.items[] | select(.status.phase != "Succeeded") | .owner = (.metadata.ownerReferences[0] // {}'
    ' | if .kind == "ReplicaSet" then .name | split("-")[:-1] | join("-") else .name end)]'
    ' | group_by([.metadata.namespace, .owner])[] | {kind: "Pods", name: .[0].owner,'
    " unwell: ([.[]"
    " | select(.metadata.deletionTimestamp | not)"
    ' | select(.status.phase != "Running" or any(.status.containerStatuses[]?;'
    ' (.ready | not) or (.lastState.terminated.finishedAt // "") > $since))]'
    ' | sort_by(.status.phase != "Failed", .metadata.creationTimestamp) | last | if .'
    " then {name: .metadata.name,"
    " born: .metadata.creationTimestamp, node: .spec.nodeName, phase: .status.phase,"
    " states: ([(.status.initContainerStatuses[]?, .status.containerStatuses[]?)"
    " | (.state[]?.reason, .lastState[]?.reason) | values] | unique)} else null end)}'"
)

EVENTS = (
    f"kubectl get events -A -o json | jq -c {_since(15)} '"
    '[.items[] | select(.type == "Warning" or .reason == "Preempted")'
    " | select((.lastTimestamp // .eventTime) > $since)"
    ' | {kind: "Event", name: .involvedObject.name, reason, message: .message[:330]}] | reverse'
    ' | unique_by([(.name | split("-")[:-1]), .reason, .message[:18]])[]\'; '
) + _listing(
    "nodes",
    "head + {taints: .spec.taints, cordoned: .spec.unschedulable,"
    ' trouble: [.status.conditions[] | select((.type == "Ready") != (.status == "True")) | .type]}',
)

ROUTES = "; ".join(
    [
        _listing(
            "svc",
            "head + {selector: .spec.selector, ports: [.spec.ports[]? | [.port, .targetPort, .protocol]],"
            " policy: .spec.internalTrafficPolicy, affinity: .spec.sessionAffinity}",
        ),
        _listing("ingress,ingressclass,networkpolicy", "head + {spec}"),
        _listing("ns", "head + {labels: .metadata.labels}"),
    ]
)

POLICIES = "; ".join(
    [
        _listing("quota,limitrange", "head + {spec, used: .status.used}"),
        _listing("hpa", "head + {spec, replicas: .status.currentReplicas}"),
        _listing("pvc,pv", 'select(.status.phase != "Bound") | head + {spec, phase: .status.phase}'),
        _listing(
            "mutatingwebhookconfigurations,validatingwebhookconfigurations",
            "head + {webhooks: [.webhooks[] | {name, timeoutSeconds, service: .clientConfig.service}]}",
        ),
        _listing(
            "priorityclass,storageclass",
            "head + {value, globalDefault, default:"
            ' .metadata.annotations["storageclass.kubernetes.io/is-default-class"]}',
        ),
        _listing(
            "cronjob",
            "head + {suspend: .spec.suspend,"
            " runs: [.spec.jobTemplate.spec.template.spec.containers[] | .command[]?, .args[]?,"
            " .env[]?.value]}",
        ),
        _listing("cm,secret,role,rolebinding", "head | select(.at > $since)", _since(60)),
    ]
)

# Lines that differ only in their numbers are counted as one, and an error that was seen once is left out.
LOGS = (
    "kubectl get deploy,sts -A --no-headers | awk '{print $1, $2}' > workloads;"
    ' while read ns each; do echo "## $each"; kubectl -n $ns logs $each --since=60s --tail=80 2>/dev/null;'
    " done < workloads | grep -E '^## |ERROR|FATAL|CRIT|PANIC| [EF] .conn|<error>|fail:|crit:|Exception|"
    "oo many|failed again|evicting keys' | awk '/^## /{name = $2; sub(/.*\\//, \"\", name); next}"
    ' {text = $0; sub(/^[^ ]*[0-9][^ ]* +([0-9][^ ]* +)*/, "", text);'
    ' key = $0; gsub(/[0-9]+/, "", key); key = name " " key; n[key]++;'
    ' line[key] = name "\\t" substr(text, 1, 190)}'
    ' END {for (key in n) print n[key] "\\t" line[key]}\' | sort -rn'
    " | awk -F'\\t' '($1 > 1 || /FATAL|CRIT|crit:/) && seen[$2]++ < 4'"
    ' | jq -Rc \'split("\\t") | {kind: "Log", name: .[1], count: (.[0] | tonumber), line: .[2]}\''
)

# Each revision of a workload is compared with the one before it, and each ConfigMap with its predecessor.
_DIFF = (
    'def keyed($p): if type == "array" and ($p[-1] | IN("containers", "initContainers", "env", "volumes"))'
    " then map({(.name): .}) | add else . end;"
    " def diff($a; $b; $p): ($a | keyed($p)) as $x | ($b | keyed($p)) as $y | if $a == $b then empty"
    ' elif ($x | type) == "object" and ($y | type) == "object"'
    " then ($x + $y | keys[]) as $k | diff($x[$k]; $y[$k]; $p + [$k]) else {path: $p, old: $a, new: $b} end;"
)
CHANGES = (
    f"kubectl get rs,controllerrevisions -A -o json | jq -c {_since(180)} '{_DIFF}"
    " .items | group_by([.metadata.namespace, .metadata.ownerReferences[0].name])[]"
    ' | sort_by(.revision // (.metadata.annotations["deployment.kubernetes.io/revision"] | tonumber))'
    " | .[0].metadata.ownerReferences[0].name as $name"
    ' | {kind: "Size", $name, usual: ([.[].metadata.annotations["deployment.kubernetes.io/desired-replicas"]'
    " | values | tonumber] | max)}, (range(1; length) as $i | .[$i].metadata.creationTimestamp as $at"
    " | select($at > $since) | diff(.[$i - 1] | (.data // .).spec.template; .[$i]"
    " | (.data // .).spec.template; [])"
    ' | select(.path[0] == "spec" or (.path[1] == "labels" and .path[2] != "pod-template-hash"))'
    ' | {kind: "Change", $name, $at} + .)\'; '
    f"kubectl get cm -A -o json --show-managed-fields | jq -c {_since(180)} '{_HEAD} {_DIFF}"
    " [.items[] | select(.metadata.labels)] | group_by([.metadata.labels, (.metadata.name"
    ' | split("-")[:-1])])[]'
    " | sort_by(.metadata.creationTimestamp) | (last | head) as $head | select($head.at > $since)"
    ' | if length > 1 then .[-2].metadata.name as $before | diff(.[-2].data; .[-1].data; ["data"])'
    ' | $head + {kind: "Setting", $before} + . else empty end\''
)


def _query(name: str, query: str) -> str:
    return (
        f"curl -s $PROMETHEUS_URL/api/v1/query --data-urlencode 'query={query}'"
        f" | jq -c '.data.result[] | .metric + {{{name}: (.value[1] | tonumber * 1000 | round / 1000)}}'"
    )


def _table(kind: str, keys: str, **queries: str) -> str:
    each = "; ".join(_query(name, query) for name, query in queries.items())
    return f"{{ {each}; }} | jq -sc 'group_by([{keys}])[] | add + {{kind: \"{kind}\"}}'"


def _named(query: str) -> str:
    """With a label for the workload that each pod belongs to."""
    return f'label_replace({query}, "name", "$1", "pod", "(.+?)-([a-z0-9]{{6,10}}-[a-z0-9]{{5}}|[0-9]+)")'


def _calls(series: str) -> str:
    return f"sum by (name, peer) ({_named(f'rate(client_request_duration_seconds_{series})')})"


CALLS = _table(
    "Call",
    ".name, .peer",
    rate=_calls("count[1m]"),
    failing=_calls('count{outcome!="success"}[1m]'),
    busy=_calls("sum[1m]"),
    usual_rate=_calls("count[5m] offset 25m"),
    usual_busy=_calls("sum[5m] offset 25m"),
)

_THROTTLED = (
    "rate(container_cpu_cfs_throttled_periods_total[1m]) / rate(container_cpu_cfs_periods_total[1m]) > 0"
)
_MEMORY = "container_memory_working_set_bytes / (container_spec_memory_limit_bytes > 0)"
LOAD = "; ".join(
    [
        _table(
            "Load",
            ".name",
            threads=f"max by (name) ({_named('worker_threads_max offset 25m')})",
            throttled=f"max by (name) ({_named(_THROTTLED)})",
            memory=f"max by (name) ({_named(_MEMORY)})",
        ),
        _table(
            "Lag",
            ".instance",
            late="max by (instance) (queue_lag_seconds / queue_lag_objective_seconds) > 0.5",
        ),
        _query("failing", "slo_error_ratio > 0.02")
        + ' | jq -c \'{kind: "Route", route: [.[] | strings | select(startswith("/"))][0]}\'',
    ]
)
