"""Which of the nodes that would do is best."""

from collections import Counter

from incident_env.kube.api.kinds import NODE, POD
from incident_env.kube.api.objects import Object, controller_of, dig, key_of, labels_of, name_of
from incident_env.kube.api.selectors import node_terms_match
from incident_env.kube.cluster import Cluster
from incident_env.kube.scheduler.filters import PREFERRED, domain_of, matched_by
from incident_env.kube.state.needs import untolerated
from incident_env.kube.state.runs import PodRun


def has_preferences(spec: Object) -> bool:
    return "affinity" in spec and any(PREFERRED in each for each in spec["affinity"].values())


def favourite_of(cluster: Cluster, run: PodRun) -> Object | None:
    """The one node that a pod prefers by name. If that will do, no other has to be scored."""
    affinity = run.pod["spec"].get("affinity", {})
    match dig(affinity, "nodeAffinity", PREFERRED) if len(affinity) == 1 else None:
        case [
            {
                "preference": {
                    "matchExpressions": [
                        {"key": "kubernetes.io/hostname", "operator": "In", "values": [name]}
                    ]
                } as term
            }
        ]:
            node = cluster.store.get(NODE, ("", name))
            if node and "taints" not in node["spec"] and node_terms_match([term], labels_of(node), name):
                return node
    return None


def best_node(cluster: Cluster, run: PodRun, nodes: list[Object]) -> Object:
    """What the pod prefers comes first, then keeping it from its siblings, and then the room that is left."""
    spec, owner = run.pod["spec"], controller_of(run.pod)
    crowding: dict[str, int] = {}
    for kind, each in cluster.store.dependents(owner["uid"]) if owner else ():
        if kind is POD and (sibling := cluster.runs[key_of(each)]).is_active:
            crowding[sibling.node] = crowding.get(sibling.node, 0) + 1
    likings = _likings(cluster, run, nodes) if has_preferences(spec) else {}

    def score(node: Object) -> tuple[float, ...]:
        machine = cluster.machines[name_of(node)]
        requested, room = machine.requested, machine.allocatable
        taken = requested.get("cpu", 0) / room["cpu"] + requested.get("memory", 0) / room["memory"]
        return (
            -len(untolerated(spec, node, "PreferNoSchedule")),
            likings.get(machine.name, 0),
            -machine.last_resort,
            -crowding.get(machine.name, 0),
            -taken,
        )

    return max(nodes, key=score)


def _likings(cluster: Cluster, run: PodRun, nodes: list[Object]) -> Counter[str]:
    """By the name of each node, the weights of the pod's preferences that it meets."""
    affinity, likings = run.pod["spec"]["affinity"], Counter[str]()
    company: Counter[tuple[str, str | None]] = Counter()
    for field, sign in (("podAffinity", 1), ("podAntiAffinity", -1)):
        for preference in dig(affinity, field, PREFERRED, default=()):
            term = preference["podAffinityTerm"]
            for other in matched_by(cluster, term, run.key[0]):
                company[term["topologyKey"], domain_of(cluster, other, term["topologyKey"])] += (
                    sign * preference["weight"]
                )
    preferences = dig(affinity, "nodeAffinity", PREFERRED, default=())
    for node in nodes:
        name, labels = name_of(node), labels_of(node)
        for (key, domain), weight in company.items():
            likings[name] += weight * (domain is not None and labels.get(key) == domain)
        for each in preferences:
            likings[name] += each["weight"] * node_terms_match([each["preference"]], labels, name)
    return likings
