"""`kubectl cordon`, `uncordon` and `drain`."""

from incident_env.kube import writing
from incident_env.kube.kinds.nodes import NODES, pods_on
from incident_env.kube.kinds.pods import PODS
from incident_env.shell.kubectl.formats import dry_run_note, report, same
from incident_env.shell.kubectl.invocation import Invocation
from incident_env.shell.kubectl.targets import Target, targets


def _nodes(run: Invocation) -> list[Target]:
    return targets(run, ["nodes", *(word.rpartition("/")[2] for word in run.words)])


def _cordon(run: Invocation, node: Target, *, closed: bool) -> None:
    before, deed = NODES.object(run.visit, node.item), "cordoned" if closed else "uncordoned"
    after = writing.patch(run.visit, NODES, "", node.item.name, {"spec": {"unschedulable": closed or None}})
    report(run, NODES, after, f"already {deed}" if same(before, after) else deed)


def cordon(run: Invocation) -> None:
    for node in _nodes(run):
        _cordon(run, node, closed=True)


def uncordon(run: Invocation) -> None:
    for node in _nodes(run):
        _cordon(run, node, closed=False)


def drain(run: Invocation) -> None:
    """All the nodes are cordoned first, so that no pod moves from one of them to the next."""
    for node in (nodes := _nodes(run)):
        _cordon(run, node, closed=True)
    for node in nodes:
        pods = pods_on(run.visit, node.item)
        for pod in pods:
            run.say(f"evicting pod {pod.namespace}/{pod.name}")
            writing.delete(run.visit, PODS, *pod[:2])
        run.write(
            "".join(f"pod/{pod.name} evicted\n" for pod in pods) + f"{node} drained{dry_run_note(run)}\n"
        )
