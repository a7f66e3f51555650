"""Resource quotas: what a namespace uses, and whether one more object fits."""

from collections.abc import Mapping
from functools import lru_cache

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import CLAIM, KINDS, POD, QUOTA, SERVICE, Kind
from incident_env.kube.api.objects import NOTHING, Object, annotations_of, dig, name_of, namespace_of
from incident_env.kube.api.quantities import MIB, canonical, cpu_text, memory_text
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.needs import Amounts, all_containers, needs_of, stated, thousandths

# A quota with this annotation is for the Deployment that it names, and is kept by the site's own rules.
OF_WORKLOAD = "policy.platform.example/workload"

_ALIASES = {name: f"requests.{name}" for name in ("cpu", "memory", "ephemeral-storage")}
_COUNTED = {f"count/{kind.resource}": kind for kind in KINDS if kind.namespaced and not kind.read_only} | {
    kind.plural: kind for kind in (kinds.CONFIG_MAP, kinds.SECRET, SERVICE, CLAIM, QUOTA)
}
_MUST_BE_STATED = ("requests.cpu", "requests.memory", "limits.cpu", "limits.memory")


@lru_cache(maxsize=1024)
def quantity_text(name: str, size: int) -> str:
    """Of an amount in thousandths."""
    if name.endswith("cpu"):
        return cpu_text(size / 1000)
    in_bytes = name.endswith(("memory", "storage"))
    return memory_text(size / 1000 / MIB) if in_bytes and size % 1_024_000 == 0 else canonical(f"{size}m")


def used_in(cluster: Cluster, quota: Object) -> dict[str, int]:
    namespace, hard = namespace_of(quota), quota["spec"].get("hard", NOTHING)
    if name := annotations_of(quota).get(OF_WORKLOAD):
        spec = dig(cluster.store.get(kinds.DEPLOYMENT, (namespace, name)), "spec")
        cost = _cost(POD, spec["template"]) if spec else {}
        return {each: cost[each] * spec["replicas"] if each in cost else 0 for each in hard}
    is_unscoped, within = _is_unscoped(quota), cluster.store.within
    costs = [
        tally
        for (own, priority_class, best_effort, terminating), tally in cluster.tallies.items()
        if own == namespace and (is_unscoped or _is_in_scope(quota, priority_class, best_effort, terminating))
    ]
    if any("storage" in name or "services." in name for name in hard):
        costs += [_cost(kind, each) for kind in (SERVICE, CLAIM) for each in within(kind, namespace)]
    used = dict.fromkeys(hard, 0)
    for name in hard:
        if kind := _COUNTED.get(name):
            counted = within(kind, namespace)
            used[name] = 1000 * len(
                counted if is_unscoped else [each for each in counted if _covers(quota, kind, each)]
            )
        else:
            for each in costs:
                used[name] += each.get(_ALIASES.get(name, name), 0)
    return used


def status_of(cluster: Cluster, quota: Object) -> Object:
    used = {name: quantity_text(name, size) for name, size in used_in(cluster, quota).items()}
    return {"hard": quota["spec"]["hard"], "used": used} if used else {}


def check_quotas(cluster: Cluster, kind: Kind, whole: Object, old: Object | None) -> None:
    if old and kind not in (SERVICE, CLAIM):
        return
    quotas = [
        each
        for each in cluster.store.within(QUOTA, namespace_of(whole))
        if OF_WORKLOAD not in annotations_of(each)
    ]
    if not quotas:
        return
    cost, earlier = _cost(kind, whole), _cost(kind, old) if old else {}
    cost = {name: size - earlier.get(name, 0) for name, size in cost.items()}
    for quota in sorted(quotas, key=name_of):
        if _covers(quota, kind, whole):
            hard = quota["spec"].get("hard", NOTHING)
            if kind is POD:
                _check_stated(quota, whole)
            counted = 1000 * (old is None)
            asked = {
                name: counted if _COUNTED.get(name) is kind else cost.get(_ALIASES.get(name, name), 0)
                for name in hard
            }
            if any(size > 0 for size in asked.values()):
                _check_room(quota, asked, used_in(cluster, quota))


def _check_room(quota: Object, asked: Mapping[str, int], used: Mapping[str, int]) -> None:
    hard = quota["spec"]["hard"]
    over = [
        name
        for name, most in sorted(thousandths(hard).items())
        if asked[name] > 0 and used[name] + asked[name] > most
    ]
    if over:
        requested, taken = (
            ",".join(f"{name}={quantity_text(name, each[name])}" for name in over) for each in (asked, used)
        )
        limited = ",".join(f"{name}={hard[name]}" for name in over)
        raise Forbidden(
            f"exceeded quota: {name_of(quota)}, requested: {requested}, used: {taken}, limited: {limited}"
        )


def _check_stated(quota: Object, pod: Object) -> None:
    complaints = []
    for name in sorted(quota["spec"].get("hard", ())):
        if (whole_name := _ALIASES.get(name, name)) in _MUST_BE_STATED:
            bound, _, resource = whole_name.partition(".")
            lacking = sorted(
                each["name"] for each in all_containers(pod["spec"]) if resource not in stated(each, bound)
            )
            complaints += [f"{name} for: {','.join(lacking)}"] * bool(lacking)
    if complaints:
        raise Forbidden(f"failed quota: {name_of(quota)}: must specify {'; '.join(complaints)}")


def _cost(kind: Kind, whole: Object) -> Amounts:
    """But for its being counted."""
    spec = whole.get("spec", NOTHING)
    if kind is POD:
        return needs_of(whole["spec"]).cost
    if kind is SERVICE:
        node_ports = len(spec["ports"]) if spec["type"] in ("NodePort", "LoadBalancer") else 0
        return {
            "services.nodeports": 1000 * node_ports,
            "services.loadbalancers": 1000 * (spec["type"] == "LoadBalancer"),
        }
    if kind is CLAIM:
        size, own = (
            thousandths(spec["resources"]["requests"])["storage"],
            f"{spec.get('storageClassName')}.storageclass.storage.k8s.io",
        )
        return {
            "requests.storage": size,
            f"{own}/requests.storage": size,
            f"{own}/persistentvolumeclaims": 1000,
        }
    return {}


def _is_unscoped(quota: Object) -> bool:
    return "scopes" not in quota["spec"] and "scopeSelector" not in quota["spec"]


def _covers(quota: Object, kind: Kind, whole: Object) -> bool:
    if _is_unscoped(quota):
        return True
    if kind is not POD:
        return False
    spec = whole["spec"]
    best_effort = needs_of(spec).quality == "BestEffort"
    return _is_in_scope(
        quota, spec.get("priorityClassName", ""), best_effort, "activeDeadlineSeconds" in spec
    )


def _is_in_scope(quota: Object, priority_class: str, best_effort: bool, terminating: bool) -> bool:
    holds = {
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "Terminating": terminating,
        "NotTerminating": not terminating,
        "PriorityClass": bool(priority_class),
    }
    terms = [{"scopeName": each, "operator": "Exists"} for each in quota["spec"].get("scopes", ())]
    for term in terms + quota["spec"].get("scopeSelector", NOTHING).get("matchExpressions", []):
        found = priority_class in term["values"] if "values" in term else holds.get(term["scopeName"], False)
        if found == (term["operator"] in ("NotIn", "DoesNotExist")):
            return False
    return True
