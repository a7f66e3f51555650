"""Reaching one of a pod's containers through its kubelet, to run a command there."""

from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.machines import KUBELET, RUNTIME
from incident_env.kube.state.runs import ContainerRun, PodRun

KUBELET_PORT = 10250


def container_named(run: PodRun, name: str) -> ContainerRun:
    """With no name, the pod's only one."""
    main = [each for each in run.containers if each.part == "app"]
    if not name and len(main) > 1:
        choices = " ".join(each.name for each in main)
        raise ApiError(
            "BadRequest",
            f"a container name must be specified for pod {run.key[1]}, choose one of: [{choices}]",
        )
    if not (found := next((each for each in run.containers if each.name == name), None) if name else main[0]):
        raise ApiError("BadRequest", f"container {name} is not valid for pod {run.key[1]}")
    return found


def check_kubelet(cluster: Cluster, run: PodRun, path: str) -> None:
    machine = cluster.machines.get(run.node)
    if not (machine and machine.runs(KUBELET)):
        place = f"{machine.address if machine else run.node}:{KUBELET_PORT}"
        why = "connect: connection refused" if machine and machine.up else "i/o timeout"
        raise ApiError("", f'Get "https://{place}/{path}": dial tcp {place}: {why}')


def execute(cluster: Cluster, run: PodRun, name: str, command: list[str], stdin: str) -> Output:
    container = container_named(run, name)
    if not run.node:
        raise ApiError("BadRequest", f"pod {run.key[1]} does not have a host assigned")
    check_kubelet(cluster, run, f"exec/{run.key[0]}/{run.key[1]}/{container.name}")
    if not (container.process and command and cluster.machines[run.node].runs(RUNTIME)):
        why = f"unable to upgrade connection: container not found ({quoted(container.name)})"
        raise ApiError("InternalError", f"Internal error occurred: {why}")
    ran = cluster.interpreter(cluster, run, container, container.process.environment, command, stdin)
    if not ran.found:
        why = f"OCI runtime exec failed: exec: {quoted(command[0])}: executable file not found in $PATH"
        raise ApiError(
            "InternalError", f"Internal error occurred: error executing command in container: {why}"
        )
    return ran.output
