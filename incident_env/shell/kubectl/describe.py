"""`kubectl describe`."""

from collections.abc import Callable

from incident_env.catalog.vocabulary import Look
from incident_env.kube import reading
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item, Kind
from incident_env.kube.kinds.autoscalers import AUTOSCALERS, readings
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.endpoints import ENDPOINTS, ready_addresses
from incident_env.kube.kinds.nodes import NODES, pods_on
from incident_env.kube.kinds.plain import CONFIG_MAPS, SERVICES
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.kinds.replica_sets import REPLICA_SETS
from incident_env.kube.listed_pods import TERMINATING
from incident_env.kube.visit import Visit
from incident_env.shell.kubectl import sections
from incident_env.shell.kubectl.columns import aligned
from incident_env.shell.kubectl.invocation import Invocation
from incident_env.shell.kubectl.sections import Lines, date, marks
from incident_env.shell.kubectl.targets import Asked, Target, asked_for, fetch
from incident_env.shell.kubectl.yaml_text import yaml_text

DESCRIBE_FLAGS = "selector/l= all-namespaces/A filename/f= show-events chunk-size="


def describe(run: Invocation) -> None:
    found = [
        target
        for asked in asked_for(run, run.words)
        for target in _by_prefix(run, asked) or fetch(run, [asked])
    ]
    for place, (kind, item) in enumerate(found):
        lines = [f"Name:\t{item.name}", *([f"Namespace:\t{item.namespace}"] if item.namespace else [])]
        lines += _DESCRIBERS.get(kind, _any)(run.visit, item, kind.object(run.visit, item))
        if run.on("show-events") or not run.text("show-events"):
            lines += sections.events(run.visit, kind, item)
        run.say("\n\n" * bool(place) + aligned("\n".join(lines)))
    if not found and not run.status:
        run.found_nothing()


def _by_prefix(run: Invocation, asked: Asked) -> list[Target]:
    """A name that no object has may begin the names of several."""
    kind, namespace, name = asked
    if not name or reading.find(run.visit, *asked):
        return []
    unseen = reading.select(Visit(run.visit.cluster), kind, namespace)
    return fetch(run, [Asked(kind, namespace, item.name) for item in unseen if item.name.startswith(name)])


def _pod(visit: Visit, item: Item, pod: Object) -> Lines:
    spec, status = pod["spec"], pod["status"]
    yield f"Priority:\t{spec['priority']}"
    yield f"Service Account:\t{spec['serviceAccountName']}"
    if scheduled := "nodeName" in spec:
        yield f"Node:\t{spec['nodeName']}/{status['hostIP']}\nStart Time:\t{date(status['startTime'])}"
    else:
        yield f"Node:\t{NONE}"
    yield from marks(pod)
    yield f"Status:\t{TERMINATING if item.source.status == TERMINATING else status['phase']}"
    yield f"IP:\t{status['podIP']}\nIPs:\n  IP:\t{status['podIP']}" if scheduled else f"IP:\t\nIPs:\t{NONE}"
    yield f"Controlled By:\tReplicaSet/{pod['metadata']['ownerReferences'][0]['name']}"
    yield "Containers:"
    yield from sections.container(
        spec["containers"][0], status["containerStatuses"][0] if scheduled else None
    )
    yield "Conditions:\n  Type\tStatus"
    yield from (f"  {each['type']} \t{each['status']} " for each in status["conditions"])
    yield f"Volumes:\t{NONE}\nQoS Class:\t{status['qosClass']}\nNode-Selectors:\t{NONE}\nTolerations:\t{NONE}"


def _deployment(visit: Visit, item: Item, deployment: Object) -> Lines:
    spec, status = deployment["spec"], deployment["status"]
    yield f"CreationTimestamp:\t{date(deployment['metadata']['creationTimestamp'])}"
    yield from marks(deployment)
    yield f"Selector:\t{selector_text(spec['selector']['matchLabels'])}"
    counts = {
        "updated": "updatedReplicas",
        "total": "replicas",
        "available": "availableReplicas",
        "unavailable": "unavailableReplicas",
    }
    yield f"Replicas:\t{spec['replicas']} desired" + "".join(
        f" | {status.get(field, 0)} {name}" for name, field in counts.items()
    )
    yield f"StrategyType:\t{spec['strategy'].get('type', 'RollingUpdate')}\nMinReadySeconds:\t0"
    if rolling := spec["strategy"].get("rollingUpdate"):
        unavailable, surge = (
            sections.one_line(str(rolling.get(field, "25%"))) for field in ("maxUnavailable", "maxSurge")
        )
        yield f"RollingUpdateStrategy:\t{unavailable} max unavailable, {surge} max surge"
    yield from sections.pod_template(spec["template"])
    yield "Conditions:\n  Type\tStatus\tReason\n  ----\t------\t------"
    yield from (f"  {each['type']}\t{each['status']}\t{each['reason']}" for each in status["conditions"])
    visit.glance(Look.CHANGES, [item.source])
    *old, new = REPLICA_SETS.items(visit, [item.source])
    for title, sets in (
        ("OldReplicaSets", sorted(old, key=lambda each: (each.created_s, each.name))),
        ("NewReplicaSet", [new]),
    ):
        sizes = [f"{each.name} ({each.source.pods}/{each.source.pods} replicas created)" for each in sets]
        yield f"{title}:\t{', '.join(sizes) or NONE}"


def _replica_set(visit: Visit, item: Item, replica_set: Object) -> Lines:
    pods, waiting = item.source.pods, item.source.pods * bool(item.source.revision.trouble)
    yield f"Selector:\t{selector_text(item.source.selector)}"
    yield from marks(replica_set)
    yield f"Controlled By:\tDeployment/{replica_set['metadata']['ownerReferences'][0]['name']}"
    yield f"Replicas:\t{pods} current / {pods} desired"
    yield f"Pods Status:\t{pods - waiting} Running / {waiting} Waiting / 0 Succeeded / 0 Failed"
    yield from sections.pod_template(replica_set["spec"]["template"])


def _service(visit: Visit, item: Item, service: Object) -> Lines:
    spec, endpoints = service["spec"], item.component and reading.get(visit, ENDPOINTS, *item[:2])
    yield from marks(service)
    yield f"Selector:\t{selector_text(spec.get('selector'))}\nType:\t{spec['type']}"
    yield f"IP Families:\t{NONE}\nIP:\t{spec['clusterIP']}\nIPs:\t{spec['clusterIP']}"
    for port in spec["ports"]:
        name, protocol = sections.one_line(port.get("name", "<unset>")), port.get("protocol", "TCP")
        yield f"Port:\t{name}\t{port['port']}/{protocol}"
        yield f"TargetPort:\t{sections.one_line(str(port.get('targetPort', port['port'])))}/{protocol}"
        if "nodePort" in port:
            yield f"NodePort:\t{name}\t{port['nodePort']}/{protocol}"
        yield f"Endpoints:\t{ready_addresses(endpoints) if endpoints else NONE}"
    yield "Session Affinity:\tNone"


def _config_map(visit: Visit, item: Item, config_map: Object) -> Lines:
    yield from marks(config_map)
    yield "\nData\n===="
    yield from (
        f"{key}:\n----\n{value.expandtabs(2)}\n" for key, value in sorted(config_map.get("data", {}).items())
    )
    yield "\nBinaryData\n====\n"


def _autoscaler(visit: Visit, item: Item, autoscaler: Object) -> Lines:
    spec, status = autoscaler["spec"], autoscaler["status"]
    yield from marks(autoscaler)
    yield f"CreationTimestamp:\t{date(autoscaler['metadata']['creationTimestamp'])}"
    yield f"Reference:\tDeployment/{spec['scaleTargetRef']['name']}\nMetrics:\t( current / target )"
    for name, now, target in readings(autoscaler):
        yield f"  resource {name} on pods  (as a percentage of request):\t{now} / {target}"
    yield f"Min replicas:\t{spec['minReplicas']}\nMax replicas:\t{spec['maxReplicas']}"
    yield f"Deployment pods:\t{status['currentReplicas']} current / {status['desiredReplicas']} desired"


def _node(visit: Visit, item: Item, node: Object) -> Lines:
    status = node["status"]
    yield f"Roles:\t{NONE}"
    yield from marks(node)
    yield f"CreationTimestamp:\t{date(node['metadata']['creationTimestamp'])}"
    yield f"Unschedulable:\t{str(node['spec'].get('unschedulable', False)).lower()}"
    yield "Conditions:\n  Type\tStatus\tLastTransitionTime\tReason\tMessage"
    yield "  ----\t------\t------------------\t------\t-------"
    for each in status["conditions"]:
        since = date(each["lastTransitionTime"])
        yield f"  {each['type']}\t{each['status']}\t{since}\t{each['reason']}\t{each.get('message', '')}"
    yield "Addresses:"
    yield from (f"  {each['type']}:\t{each['address']}" for each in status["addresses"])
    for title in ("capacity", "allocatable"):
        yield f"{title.title()}:"
        yield from (f"  {name}:\t{quantity}" for name, quantity in status[title].items())
    pods = [PODS.object(visit, pod) for pod in pods_on(visit, item)]
    yield f"Non-terminated Pods:\t({len(pods)} in total)"
    yield "  Namespace\tName\tCPU Requests\tCPU Limits\tMemory Requests\tMemory Limits"
    for pod in pods:
        resources = pod["spec"]["containers"][0]["resources"]
        sizes = [resources[bound][name] for name in ("cpu", "memory") for bound in ("requests", "limits")]
        yield "\t".join([f"  {pod['metadata']['namespace']}", pod["metadata"]["name"], *sizes])


def _any(visit: Visit, item: Item, whole: Object) -> Lines:
    yield from marks(whole)
    rest = {
        key[0].upper() + key[1:]: value
        for key, value in whole.items()
        if key not in ("apiVersion", "kind", "metadata")
    }
    yield yaml_text(rest).rstrip()


_DESCRIBERS: dict[Kind, Callable[[Visit, Item, Object], Lines]] = {
    PODS: _pod,
    DEPLOYMENTS: _deployment,
    REPLICA_SETS: _replica_set,
    SERVICES: _service,
    CONFIG_MAPS: _config_map,
    AUTOSCALERS: _autoscaler,
    NODES: _node,
}
