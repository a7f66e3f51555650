"""Which of the nodes that would do is best."""

from collections import Counter

from incident_env.kube.api.kinds import POD
from incident_env.kube.api.objects import NOTHING, Object, controller_of, dig, key_of, labels_of, name_of
from incident_env.kube.api.selectors import node_terms_match
from incident_env.kube.cluster import Cluster
from incident_env.kube.scheduler.filters import PREFERRED, domain_of, matched_by
from incident_env.kube.state.needs import untolerated
from incident_env.kube.state.runs import PodRun


def has_preferences(spec: Object) -> bool:
    return any(PREFERRED in each for each in spec.get("affinity", NOTHING).values())


def best_node(cluster: Cluster, run: PodRun, nodes: list[Object]) -> Object:
    """What the pod prefers comes first, then keeping it from its siblings, and then the room that is left."""
    spec, owner = run.pod["spec"], controller_of(run.pod)
    affinity = spec.get("affinity", NOTHING)
    siblings = (
        (cluster.runs[key_of(each)] for kind, each in cluster.store.dependents(owner["uid"]) if kind is POD)
        if owner
        else ()
    )
    crowding = Counter(each.node for each in siblings if each.is_active)
    company: Counter[tuple[str, str | None]] = Counter()
    for field, sign in (("podAffinity", 1), ("podAntiAffinity", -1)):
        for preference in dig(affinity, field, PREFERRED, default=()):
            term = preference["podAffinityTerm"]
            for other in matched_by(cluster, term, run.key[0]):
                company[term["topologyKey"], domain_of(cluster, other, term["topologyKey"])] += (
                    sign * preference["weight"]
                )
    preferences = dig(affinity, "nodeAffinity", PREFERRED, default=())

    def score(node: Object) -> tuple[float, ...]:
        labels, machine = labels_of(node), cluster.machines[name_of(node)]
        liking = 0
        for (key, domain), weight in company.items():
            liking += weight * (domain is not None and labels.get(key) == domain)
        for each in preferences:
            liking += each["weight"] * node_terms_match([each["preference"]], labels, machine.name)
        requested, room = machine.requested, machine.allocatable
        taken = requested.get("cpu", 0) / room["cpu"] + requested.get("memory", 0) / room["memory"]
        return (
            -len(untolerated(spec, node, "PreferNoSchedule")),
            liking,
            -machine.last_resort,
            -crowding[machine.name],
            -taken,
        )

    return max(nodes, key=score)
