"""One container: its image is pulled, it is started and probed, and after an exit it backs off."""

import math

from incident_env.catalog.conditions import Condition
from incident_env.engine.pods import BACKOFF_FORGOTTEN_S, FIRST_BACKOFF_S, LONGEST_BACKOFF_S
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet import processes
from incident_env.kube.kubelet.environment import Missing, environment_of
from incident_env.kube.kubelet.probes import EVENTS, STARTUP, first_probes, part_of, try_probes
from incident_env.kube.software import registry
from incident_env.kube.software.launching import launch
from incident_env.kube.state.machines import RUNTIME
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import ContainerRun, Line, Past, PodRun
from incident_env.kube.state.software import Exit, Image

RETRY_S = 15.0  # of a container that cannot be made, and of a script that is waiting for something
KEPT_LINES = 400
KEPT_RUNS = 100  # of a container, before its last
NO_RUNTIME = (
    "rpc error: code = Unavailable desc = connection error: "
    "dial unix /run/containerd/containerd.sock: connect: connection refused"
)


class _NotYet(Exception):
    """A reason and a message for waiting, and how long."""


def sync_container(cluster: Cluster, run: PodRun, container: ContainerRun) -> float:
    """Gives when it next needs attention."""
    now_s = cluster.now_s
    if (process := container.process) and process.loops and now_s >= container.retry_s:
        _go_round_again(cluster, run, container)
    if (process := container.process) and process.exit and now_s >= process.exit.at_s:
        end(cluster, run, container, process.exit, Condition.CRASHED)
    if container.ended:
        return math.inf
    if not container.process and (now_s < container.retry_s or not _start(cluster, run, container)):
        return container.retry_s
    process = container.process
    assert process
    if not container.listening and now_s >= process.listens_s:
        processes.listens(cluster, run, container)
    failed, due_s = try_probes(cluster, run, container) if container.part != "init" else ("", math.inf)
    if failed:
        why = f"Container {container.name} failed {failed.removesuffix('Probe')} probe, will be restarted"
        EVENTS.normal(cluster, run.pod, "Killing", why, part_of(container))
        stop(cluster, run, container)
        return container.retry_s
    moments = (
        process.exit.at_s if process.exit else math.inf,
        math.inf if container.listening else process.listens_s,
    )
    return min(due_s, *moments, container.retry_s if process.loops else math.inf)


def stop(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    """By SIGTERM."""
    assert container.process
    if container.process.application:
        container.lines = (*container.lines, Line(cluster.now_s, Condition.STOPPED))
    end(cluster, run, container, Exit(cluster.now_s, 143), Condition.STOPPED if run.is_active else None)


def end(
    cluster: Cluster, run: PodRun, container: ContainerRun, exit: Exit, last_words: Condition | None
) -> None:
    if last_words is not None and exit.reason == "OOMKilled":
        last_words = Condition.OUT_OF_MEMORY
    processes.ended(cluster, run, container, last_words)
    container.written = {}
    past, policy = Past(container.started_s, exit, container.lines), run.pod["spec"]["restartPolicy"]
    container.process, container.lines, container.ready, container.started = None, (), False, False
    always = container.part == "sidecar" or (policy == "Always" and container.part == "app")
    if not run.is_active or not (always or (exit.code and policy != "Never")):
        container.ended = past
        container.ready = container.part == "init" and not exit.code
        return
    forgotten = exit.at_s - container.started_s > BACKOFF_FORGOTTEN_S
    container.backoff_s = FIRST_BACKOFF_S if forgotten else _longer(container.backoff_s)
    if container.last:
        container.earlier = (*container.earlier[1 - KEPT_RUNS :], container.last)
    container.last, container.retry_s = past, max(exit.at_s + container.backoff_s, cluster.now_s + 1.0)
    where = f"{run.key[1]}_{run.key[0]}({run.pod['metadata']['uid']})"
    waited = f"{int(container.backoff_s) // 60}m{int(container.backoff_s) % 60}s".removeprefix("0m")
    container.waiting = (
        "CrashLoopBackOff",
        f"back-off {waited} restarting failed container={container.name} pod={where}",
    )
    if container.backoff_s > FIRST_BACKOFF_S:
        why = f"Back-off restarting failed container {container.name} in pod {where}"
        EVENTS.warning(cluster, run.pod, "BackOff", why, part_of(container))


def _longer(backoff_s: float) -> float:
    return min(max(2.0 * backoff_s, FIRST_BACKOFF_S), LONGEST_BACKOFF_S)


def _start(cluster: Cluster, run: PodRun, container: ContainerRun) -> bool:
    try:
        image = _image(cluster, run, container)
        environment = _environment(cluster, run, container, image)
    except _NotYet as why:
        reason, message, wait_s = why.args
        container.waiting, container.retry_s = (reason, message), cluster.now_s + wait_s
        return False
    container.restarts += container.last is not None
    container.started_s, container.retry_s = cluster.now_s, cluster.now_s + RETRY_S
    container.first_volumes = run.volumes
    container.probes, container.started = first_probes(container.spec), STARTUP not in container.spec
    process, container.lines = launch(cluster, run, container, image, environment)
    limit_mb = amount(stated(container.spec, "limits").get("memory", 0)) / MIB
    if process.hog and 0 < limit_mb < process.hog.memory_mb:
        process = process._replace(hog=None, exit=Exit(cluster.now_s + 2.0, 137, "OOMKilled"))
    container.process = process
    EVENTS.normal(cluster, run.pod, "Created", f"Created container: {container.name}", part_of(container))
    if process.exit and process.exit.reason == "StartError":
        EVENTS.warning(cluster, run.pod, "Failed", f"Error: {process.exit.message}", part_of(container))
    else:
        EVENTS.normal(cluster, run.pod, "Started", f"Started container {container.name}", part_of(container))
    processes.began(cluster, run, container, process)
    return True


def _go_round_again(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    """A script that loops is run anew, ever less often, since what it waits for may have come."""
    assert container.process
    process, lines = launch(cluster, run, container, container.process.image, container.process.environment)
    container.process, container.lines = process, (*container.lines, *lines)[-KEPT_LINES:]
    is_young = cluster.now_s - container.started_s < 120.0
    container.retry_s = cluster.now_s + (RETRY_S if is_young else 4 * RETRY_S)
    if not process.loops:
        container.listening = False
        processes.began(cluster, run, container, process)


def _image(cluster: Cluster, run: PodRun, container: ContainerRun) -> Image:
    name, policy = container.spec["image"], container.spec["imagePullPolicy"]
    machine, part = cluster.machines[run.node], part_of(container)
    if not machine.runs(RUNTIME):
        EVENTS.warning(cluster, run.pod, "Failed", f"Error: {NO_RUNTIME}", part)
        raise _NotYet("CreateContainerError", NO_RUNTIME, RETRY_S)
    if not registry.is_well_formed(name):
        mistake = "couldn't parse image name: invalid reference format"
        why = f"Failed to apply default image tag {quoted(name)}: {mistake}"
        EVENTS.warning(cluster, run.pod, "InspectFailed", why, part)
        raise _NotYet("InvalidImageName", why, LONGEST_BACKOFF_S)
    if policy != "Always" and name in machine.images and (image := registry.look_up(cluster, name)):
        EVENTS.normal(
            cluster, run.pod, "Pulled", f"Container image {quoted(name)} already present on machine", part
        )
        return image
    if policy == "Never":
        why = f"Container image {quoted(name)} is not present with pull policy of Never"
        EVENTS.warning(cluster, run.pod, "ErrImageNeverPull", why, part)
        raise _NotYet("ErrImageNeverPull", why, LONGEST_BACKOFF_S)
    return _pulled(cluster, run, container, name)


def _pulled(cluster: Cluster, run: PodRun, container: ContainerRun, name: str) -> Image:
    part, machine = part_of(container), cluster.machines[run.node]
    if container.waiting[0] == "ErrImagePull":
        why, container.backoff_s = f"Back-off pulling image {quoted(name)}", _longer(container.backoff_s)
        EVENTS.normal(cluster, run.pod, "BackOff", why, part)
        EVENTS.warning(cluster, run.pod, "Failed", "Error: ImagePullBackOff", part)
        raise _NotYet("ImagePullBackOff", f"{why}: ErrImagePull: {container.waiting[1]}", container.backoff_s)
    EVENTS.normal(cluster, run.pod, "Pulling", f"Pulling image {quoted(name)}", part)
    try:
        image = registry.pull(cluster, run.pod, name)
    except registry.PullFailure as failure:
        EVENTS.warning(cluster, run.pod, "Failed", f"Failed to pull image {quoted(name)}: {failure}", part)
        EVENTS.warning(cluster, run.pod, "Failed", "Error: ErrImagePull", part)
        raise _NotYet("ErrImagePull", str(failure), FIRST_BACKOFF_S) from None
    machine.images |= {name}
    container.backoff_s *= container.last is not None
    EVENTS.normal(cluster, run.pod, "Pulled", f"Successfully pulled image {quoted(name)}", part)
    return image


def _environment(cluster: Cluster, run: PodRun, container: ContainerRun, image: Image) -> dict[str, str]:
    context = run.pod["spec"].get("securityContext", {}) | container.spec.get("securityContext", {})
    try:
        if context.get("runAsNonRoot") and context.get("runAsUser", image.user) == 0:
            raise Missing("container has runAsNonRoot and image will run as root")
        return environment_of(cluster, run.key[0], container.spec, run)
    except Missing as missing:
        EVENTS.warning(cluster, run.pod, "Failed", f"Error: {missing}", part_of(container))
        raise _NotYet("CreateContainerConfigError", str(missing), RETRY_S) from None
