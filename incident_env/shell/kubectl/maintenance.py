"""`kubectl cordon`, `uncordon` and `drain`."""

from incident_env.kube import writing
from incident_env.kube.kinds.nodes import NODES, pods_on
from incident_env.kube.kinds.pods import PODS
from incident_env.shell.kubectl.formats import dry_run_note, report, same
from incident_env.shell.kubectl.invocation import Invocation
from incident_env.shell.kubectl.targets import Target, targets


def cordon(run: Invocation, *, closed: bool = True) -> list[Target]:
    nodes = targets(run, ["nodes", *(word.rpartition("/")[2] for word in run.words)])
    for _, node in nodes:
        before, deed = NODES.object(run.visit, node), "cordoned" if closed else "uncordoned"
        after = writing.patch(run.visit, NODES, "", node.name, {"spec": {"unschedulable": closed or None}})
        report(run, NODES, after, f"already {deed}" if same(before, after) else deed)
    return nodes


def drain(run: Invocation) -> None:
    """All the nodes are cordoned first, so that no pod moves from one of them to the next."""
    for node in cordon(run):
        pods = pods_on(run.visit, node.item)
        for pod in pods:
            run.say(f"evicting pod {pod.namespace}/{pod.name}")
            writing.delete(run.visit, PODS, *pod[:2])
        evicted = "".join(f"pod/{pod.name} evicted\n" for pod in pods)
        run.say(f"{evicted}{node} drained{dry_run_note(run)}")
