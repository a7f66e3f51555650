"""`kubectl cordon`, `uncordon`, `taint` and `drain`."""

import re
from collections import defaultdict

from incident_env.kube.api.kinds import NODE, POD
from incident_env.kube.api.objects import Object, annotations_of, controller_of, dig
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.printing.pods import FINISHED
from incident_env.shell.kubectl.changes import change
from incident_env.shell.kubectl.formats import dry_run_note, report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Target, is_gone, targets

DRAIN_FLAGS = (
    "selector/l= pod-selector= dry-run force ignore-daemonsets delete-emptydir-data disable-eviction "
    "grace-period= timeout= skip-wait-for-delete-timeout="
)

_TAINT = re.compile(r"([^=:]+?)(?:=([^=:]*?))?(?::([A-Za-z]*))?(-?)")
_HELP = "See 'kubectl taint -h' for help and examples"
_EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
# What stops a drain, by the flag that lets it go on, and what is then said of such pods.
_OBSTACLES = {
    "ignore-daemonsets": ("DaemonSet-managed Pods", "ignore", "ignoring"),
    "delete-emptydir-data": ("Pods with local storage", "override", ""),
    "force": ("Pods that declare no controller", "override", "deleting"),
}


def cordon(run: Invocation, *, closed: bool = True) -> list[Target]:
    nodes = targets(run, ["nodes", *(word.rpartition("/")[2] for word in run.words)])
    deed = "cordoned" if closed else "uncordoned"
    for node in nodes:
        if dig(node.whole, "spec", "unschedulable", default=False) == closed:
            report(run, *node, f"already {deed}")
        else:
            report(run, NODE, change(run, node, {"spec": {"unschedulable": closed or None}}), deed)
    return nodes


def taint(run: Invocation) -> None:
    words = [word for word in run.words if not re.search("[=:]|-$", word)]
    if not (updates := [_taint(word) for word in run.words if word not in words]):
        raise Failure("at least one taint update is required")
    added = [each for each, removes in updates if not removes]
    for node in targets(run, words):
        if node.kind is not NODE:
            raise Failure(
                f'invalid resource type {node.kind.plural}, only ["nodes" "no" "node"] are supported'
            )
        had = dig(node.whole, "spec", "taints", default=[])
        kept = [each for each in had if not any(_is_meant(each, new) for new in added)]
        if len(kept) < len(had) and not run.on("overwrite"):
            key = next(each["key"] for each in had if each not in kept)
            clash = f"already has {key} taint(s) with same effect(s)"
            raise Failure(f"node {node.name} {clash} and --overwrite is false")
        for unwanted in (each for each, removes in updates if removes):
            if not any(_is_meant(each, unwanted) for each in had):
                named = f"{unwanted['key']}:{unwanted.get('effect', '')}".rstrip(":")
                raise Failure(f"taint {quoted(named)} not found")
            kept = [each for each in kept if not _is_meant(each, unwanted)]
        deed = "tainted" if len(added) == len(updates) else "modified" if added else "untainted"
        after = change(run, node, {"spec": {"taints": added + kept or None}}, "merge")
        report(run, NODE, after, "modified" if run.on("overwrite") else deed)


def _taint(word: str) -> tuple[Object, bool]:
    """With whether it is to be removed."""
    if not (match := _TAINT.fullmatch(word)) or (match[3] is None and not match[4]):
        raise Failure(f"invalid taint spec: {word}\n{_HELP}")
    if match[3] not in (None, *_EFFECTS):
        raise Failure(f"invalid taint effect: {match[3]}, unsupported taint effect\n{_HELP}")
    fields = zip(("key", "value", "effect"), match.groups(), strict=False)
    return {field: value for field, value in fields if value}, bool(match[4])


def _is_meant(taint: Object, named: Object) -> bool:
    return bool(taint["key"] == named["key"] and named.get("effect") in (None, taint["effect"]))


def drain(run: Invocation) -> None:
    """All the nodes are cordoned first, so that no pod moves from one of them to the next."""
    pending: dict[str, list[str]] = {}
    for node in cordon(run):
        pods, errors = _leaving(run, node)
        if errors := errors or _evict(run, pods):
            why = errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]"
            run.fail(
                f"error: unable to drain node {quoted(node.name)} due to error: {why}, continuing command..."
            )
            pending[node.name] = errors
        else:
            run.say(f"{node} drained{dry_run_note(run)}")
    if pending:
        run.warn("There are pending nodes to be drained:" + "".join(f"\n {name}" for name in pending))
        run.warn("\n".join(error for errors in pending.values() for error in errors))


def _leaving(run: Invocation, node: Target) -> tuple[list[Target], list[str]]:
    """The pods to evict, and why the drain may not begin."""
    leaving, hindering = [], defaultdict(list)
    for pod in run.client.select(POD, "", run.text("pod-selector"), f"spec.nodeName={node.name}"):
        if "kubernetes.io/config.mirror" in annotations_of(pod):
            continue
        target, flags = Target(POD, pod), _flags_needed(pod)
        for flag in [each for each in flags if not run.on(each)][:1] or flags[-1:]:
            hindering[flag].append(f"{target.namespace}/{target.name}")
        if "ignore-daemonsets" not in flags:
            leaving.append(target)
    errors, warnings = [], []
    for flag, names in hindering.items():
        what, purpose, deed = _OBSTACLES[flag]
        if not run.on(flag):
            errors.append(f"cannot delete {what} (use --{flag} to {purpose}): {', '.join(names)}")
        elif deed:
            warnings.append(f"{deed} {what}: {', '.join(names)}")
    if warnings and not errors:
        run.warn(f"Warning: {'; '.join(warnings)}")
    return leaving, errors


def _flags_needed(pod: Object) -> list[str]:
    if dig(pod, "status", "phase") in FINISHED:
        return []
    if (owner := controller_of(pod)) and owner["kind"] == "DaemonSet":
        return ["ignore-daemonsets"]
    has_data = any("emptyDir" in each for each in pod["spec"].get("volumes", ()))
    return ["delete-emptydir-data"] * has_data + ["force"] * (not owner)


def _place(pod: Target) -> str:
    return f"pods/{quoted(pod.name)} -n {quoted(pod.namespace)}"


def _evict(run: Invocation, pods: list[Target]) -> list[str]:
    """Evictions that a budget refuses are tried again as time passes. Returns what went wrong."""
    staying, leaving = list(pods), list[Target]()
    deed = "deleted" if run.on("disable-eviction") else "evicted"

    def is_empty() -> bool:
        tried, staying[:] = list(staying), []
        for pod in tried:
            (leaving if _is_let_go(run, pod) else staying).append(pod)
        for pod in [each for each in leaving if run.on("dry-run") or is_gone(run.client, each)]:
            leaving.remove(pod)
            run.write(f"{pod} {deed}\n" * (not run.on("dry-run")))
        return run.on("dry-run") or not (staying or leaving)

    run.waits_until(is_empty, run.duration_s("timeout"))
    late = f"global timeout reached: {run.text('timeout', '0s')}"
    return [f"error when evicting {_place(each)}: {late}" for each in staying] + [
        f"error when waiting for pod {quoted(each.name)} to terminate: {late}" for each in leaving
    ]


def _is_let_go(run: Invocation, pod: Target) -> bool:
    try:
        if run.on("disable-eviction"):
            grace_s = run.number("grace-period")
            run.client.delete(*pod.address, None if grace_s < 0 else grace_s)
        else:
            run.say(f"evicting pod {pod.namespace}/{pod.name}{dry_run_note(run)}")
            if not run.is_drafting:
                run.client.evict(pod.namespace, pod.name)
    except ApiError as error:
        if error.reason == "TooManyRequests":
            run.warn(f"error when evicting {_place(pod)} (will retry after 5s): {error}")
            return False
        if error.reason != "NotFound":
            raise
    return True
