"""Whether a pod may go to a node, with the scheduler's own words for why not."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from incident_env.kube.api.kinds import CLAIM, NAMESPACE, NODE, VOLUME
from incident_env.kube.api.objects import NOTHING, Key, Object, dig, labels_of, name_of
from incident_env.kube.api.selectors import node_terms_match, selects
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.volumes import (
    best_volume,
    can_be_made_for,
    claims_of,
    is_reachable,
    waits_for_a_pod,
)
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.needs import toleration_of, untolerated
from incident_env.kube.state.runs import PodRun

REQUIRED, PREFERRED = (
    "requiredDuringSchedulingIgnoredDuringExecution",
    "preferredDuringSchedulingIgnoredDuringExecution",
)
WRONG_NODE = "node(s) didn't match Pod's node affinity/selector"

_CLAIM_TAKEN = "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode"
_CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


class Objection(NamedTuple):
    reasons: list[str]
    lasting: bool  # Taking other pods off the node would not help.


class Unplaceable(Exception):
    """No node could do, whichever there were."""


def is_wanted_on(spec: Object, node: Object) -> bool:
    if "nodeSelector" not in spec and "affinity" not in spec:
        return True
    labels = labels_of(node)
    if not spec.get("nodeSelector", NOTHING).items() <= labels.items():
        return False
    terms = (
        dig(spec, "affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms") if "affinity" in spec else None
    )
    return terms is None or node_terms_match(terms, labels, name_of(node))


def _lacking_on(machine: Machine, run: PodRun, gone: list[PodRun], coming: list[PodRun]) -> list[str]:
    """The resources that a machine has too little of for a pod, once some have left it and others come."""
    pods = len(machine.pods) - len(gone) + len(coming)
    short = ["pods"] if 1000 * (pods + 1) > machine.allocatable["pods"] else []
    for name, size in run.needs.requests.items():
        taken = machine.requested.get(name, 0)
        for other in gone:
            taken -= other.needs.requests.get(name, 0)
        for other in coming:
            taken += other.needs.requests.get(name, 0)
        if size and taken + size > machine.allocatable.get(name, 0):
            short.append(name)
    return short


def matched_by(cluster: Cluster, term: Object, namespace: str) -> list[PodRun]:
    """The placed pods that a term of an affinity is about."""
    pods = [
        pod
        for each in _namespaces(cluster, term, namespace)
        for pod in cluster.store.pods_selected(each, term.get("labelSelector"))
    ]
    return [run for run in cluster.runs_of(pods) if run.node and not run.is_over]


def domain_of(cluster: Cluster, run: PodRun, key: str) -> str | None:
    return labels_of(cluster.store.get(NODE, ("", run.node)) or {}).get(key)


def _namespaces(cluster: Cluster, term: Object, own: str) -> list[str]:
    named = list(term.get("namespaces", ()))
    if "namespaceSelector" not in term:
        return named or [own]
    chosen = (
        each
        for each in cluster.store.within(NAMESPACE)
        if selects(term["namespaceSelector"], labels_of(each))
    )
    return [*dict.fromkeys((*named, *map(name_of, chosen)))]


class Filters:
    """For one pod, while the cluster stands still. `without` has pods that are taken to have left."""

    def __init__(self, cluster: Cluster, run: PodRun, without: Collection[Key] = ()) -> None:
        self._cluster, self._run, self._spec, self._without = cluster, run, run.pod["spec"], without
        self.claims = [self._claim(name) for name in claims_of(self._spec)]
        if any(
            each["status"]["phase"] != "Bound" and not waits_for_a_pod(cluster, each) for each in self.claims
        ):
            raise Unplaceable("pod has unbound immediate PersistentVolumeClaims")
        affinity = self._spec.get("affinity", NOTHING)
        self._near, self._far = (
            [(term, self._domains(term)) for term in affinity[side].get(REQUIRED, ())]
            if side in affinity
            else []
            for side in ("podAffinity", "podAntiAffinity")
        )
        # The room that is being made for a pod is kept from all that do not outrank it.
        self._nominees = [
            other
            for key in cluster.nominees
            if (other := cluster.runs[key]).nominated and other is not run
            if other.priority >= run.priority
        ]
        self._repelled = [*self._repelling_domains()]
        constraints = self._spec.get("topologySpreadConstraints", ())
        self._spreads = [
            (each, self._counts(each)) for each in constraints if each["whenUnsatisfiable"] == "DoNotSchedule"
        ]
        self._is_choosy = any((self.claims, self._spreads, self._near, self._far, self._repelled))

    def objection_to(self, node: Object) -> Objection | None:
        """The first that the scheduler would have."""
        spec, machine = self._spec, self._cluster.machines.get(name_of(node))
        if node["spec"].get("unschedulable") and toleration_of(spec.get("tolerations", ()), _CORDON) is None:
            return Objection(["node(s) were unschedulable"], True)
        for taint in untolerated(spec, node, "NoSchedule", "NoExecute"):
            return Objection(
                [f"node(s) had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"], True
            )
        if not is_wanted_on(spec, node):
            return Objection([WRONG_NODE], True)
        if machine is None:
            return Objection(["Too many pods"], True)
        if (objection := self._crowding(machine)) or not self._is_choosy:
            return objection
        return self._storage(node) or self._spreading(node) or self._company(node)

    def _claim(self, name: str) -> Object:
        if not (claim := self._cluster.store.get(CLAIM, (self._run.key[0], name))):
            raise Unplaceable(f"persistentvolumeclaim {quoted(name)} not found")
        if "deletionTimestamp" in claim["metadata"]:
            raise Unplaceable(f"persistentvolumeclaim {quoted(name)} is being deleted")
        if claim["status"]["phase"] == "Lost":
            lost = f"non-existent persistentvolume {quoted(claim['spec']['volumeName'])}"
            raise Unplaceable(f"persistentvolumeclaim {quoted(name)} bound to {lost}")
        return claim

    def _crowding(self, machine: Machine) -> Objection | None:
        runs, needs = self._cluster.runs, self._run.needs
        if needs.host_ports and any(
            {*runs[key].needs.host_ports} & {*needs.host_ports}
            for key in machine.pods
            if key not in self._without
        ):
            return Objection(["node(s) didn't have free ports for the requested pod ports"], False)
        gone = [runs[key] for key in self._without if key in machine.pods] if self._without else []
        coming = self._nominees and [each for each in self._nominees if each.nominated == machine.name]
        if short := _lacking_on(machine, self._run, gone, coming):
            hopeless = any(needs.requests.get(name, 0) > machine.allocatable.get(name, 0) for name in short)
            return Objection(
                ["Too many pods" if name == "pods" else f"Insufficient {name}" for name in short], hopeless
            )
        return None

    def _storage(self, node: Object) -> Objection | None:
        cluster = self._cluster
        for claim in self.claims:
            if claim["spec"]["accessModes"] == ["ReadWriteOncePod"] and self._is_taken(name_of(claim)):
                return Objection([_CLAIM_TAKEN], False)
            if claim["status"]["phase"] == "Bound":
                if not is_reachable(cluster.store.get(VOLUME, ("", claim["spec"]["volumeName"])) or {}, node):
                    return Objection(["node(s) didn't match PersistentVolume's node affinity"], True)
            elif not (best_volume(cluster, claim, node) or can_be_made_for(cluster, claim, node)):
                return Objection(["node(s) didn't find available persistent volumes to bind"], True)
        return None

    def _is_taken(self, claim: str) -> bool:
        others = (
            run
            for run in self._cluster.runs.values()
            if run.node and not run.is_over and run.key not in self._without
        )
        return any(run.key[0] == self._run.key[0] and claim in claims_of(run.pod["spec"]) for run in others)

    def _spreading(self, node: Object) -> Objection | None:
        for constraint, counts in self._spreads:
            if (domain := labels_of(node).get(constraint["topologyKey"])) is None:
                return Objection(
                    ["node(s) didn't match pod topology spread constraints (missing required label)"], True
                )
            fewest = min(counts.values()) if len(counts) >= constraint.get("minDomains", 1) else 0
            own = selects(constraint.get("labelSelector"), labels_of(self._run.pod))
            if counts[domain] + own - fewest > constraint["maxSkew"]:
                return Objection(["node(s) didn't match pod topology spread constraints"], False)
        return None

    def _company(self, node: Object) -> Objection | None:
        labels, own = labels_of(node), labels_of(self._run.pod)
        # The first of some pods that want to be together may go anywhere.
        first = all(not domains and selects(term.get("labelSelector"), own) for term, domains in self._near)
        for term, domains in self._near:
            if term["topologyKey"] not in labels or not (first or labels[term["topologyKey"]] in domains):
                return Objection(["node(s) didn't match pod affinity rules"], True)
        if any(labels.get(term["topologyKey"]) in domains for term, domains in self._far):
            return Objection(["node(s) didn't match pod anti-affinity rules"], False)
        if any(labels.get(key) == domain for key, domain in self._repelled):
            return Objection(["node(s) didn't satisfy existing pods anti-affinity rules"], False)
        return None

    def _domains(self, term: Object) -> set[str]:
        runs = (
            run for run in matched_by(self._cluster, term, self._run.key[0]) if run.key not in self._without
        )
        return {
            domain
            for run in runs
            if (domain := domain_of(self._cluster, run, term["topologyKey"])) is not None
        }

    def _repelling_domains(self) -> Iterator[tuple[str, str]]:
        cluster, run = self._cluster, self._run
        for other in (cluster.runs[key] for key in cluster.repelling if key not in self._without):
            for term in dig(other.pod, "spec", "affinity", "podAntiAffinity", REQUIRED, default=()):
                about = selects(term.get("labelSelector"), labels_of(run.pod)) and run.key[0] in _namespaces(
                    cluster, term, other.key[0]
                )
                if about and (domain := domain_of(cluster, other, term["topologyKey"])) is not None:
                    yield term["topologyKey"], domain

    def _counts(self, constraint: Object) -> Counter[str]:
        """Of the pods that a constraint is about, in each domain that the pod could go to."""
        cluster, key, own = self._cluster, constraint["topologyKey"], labels_of(self._run.pod)
        eligible = {
            name_of(node): labels_of(node)[key]
            for node in cluster.store.within(NODE)
            if key in labels_of(node)
            and (constraint.get("nodeAffinityPolicy") == "Ignore" or is_wanted_on(self._spec, node))
            and not (
                constraint.get("nodeTaintsPolicy") == "Honor"
                and untolerated(self._spec, node, "NoSchedule", "NoExecute")
            )
        }
        counts = Counter(dict.fromkeys(eligible.values(), 0))
        for run in matched_by(cluster, constraint, self._run.key[0]):
            alike = all(
                labels_of(run.pod).get(each) == own[each]
                for each in constraint.get("matchLabelKeys", ())
                if each in own
            )
            if alike and run.is_active and run.node in eligible and run.key not in self._without:
                counts[eligible[run.node]] += 1
        return counts
