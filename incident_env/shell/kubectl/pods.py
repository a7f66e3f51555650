"""Which pod and container a command means, when it names a workload or no container."""

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, annotations_of, dig, name_of
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.printing.cells import NONE, condition, holds, selecting
from incident_env.shell.kubectl.invocation import TIMED_OUT, Failure, Invocation
from incident_env.shell.kubectl.targets import Target

_SELECTING = (*kinds.WORKLOADS, kinds.REPLICA_SET, kinds.JOB, kinds.SERVICE)
_PHASES = {"Running": 0, "Unknown": 1}


def pods_of(run: Invocation, target: Target) -> list[Object]:
    """The one that kubectl would choose comes first. Like kubectl, it waits a while for there to be one."""
    if target.kind is kinds.POD:
        return [target.whole]
    if target.kind not in _SELECTING:
        raise Failure(f"cannot find the pods of {target}: selector for {target.kind.name} not implemented")
    selector = (selector_text if target.kind is kinds.SERVICE else selecting)(
        target.whole["spec"].get("selector")
    )
    if selector == NONE:
        raise Failure(f"invalid service '{target.name}': Service is defined without a selector")
    pods: list[Object] = []

    def has_pods() -> bool:
        pods.extend(run.client.select(kinds.POD, target.namespace, selector))
        return bool(pods)

    if not run.waits_until(has_pods, run.duration_s("pod-running-timeout") or 20.0):
        raise Failure(TIMED_OUT)
    return sorted(pods, key=_preference)


def _preference(pod: Object) -> tuple[object, ...]:
    """The pod that has been ready for longest, or else the one that has restarted most."""
    ready = holds(pod, "Ready")
    return (
        "nodeName" not in pod["spec"],
        _PHASES.get(dig(pod, "status", "phase"), 2),
        not ready,
        condition(pod, "Ready").get("lastTransitionTime") or "" if ready else "",
        -max(
            (each["restartCount"] for each in dig(pod, "status", "containerStatuses", default=())), default=0
        ),
        pod["metadata"]["creationTimestamp"],
    )


def container_names(pod: Object) -> list[str]:
    """In the order in which they start."""
    return [each["name"] for group in ("initContainers", "containers") for each in pod["spec"].get(group, ())]


def container_of(run: Invocation, pod: Object, given: str) -> str:
    names = container_names(pod)
    if given and given not in names:
        raise Failure(f"container {given} is not valid for pod {name_of(pod)}")
    if (chosen := given or annotations_of(pod).get("kubectl.kubernetes.io/default-container", "")) in names:
        return chosen
    main = [each["name"] for each in pod["spec"]["containers"]]
    if len(names) > 1 and not run.on("quiet"):
        every = [*main, *(f"{name} (init)" for name in names if name not in main)]
        run.warn(f'Defaulted container "{main[0]}" out of: {", ".join(every)}')
    return str(main[0])
