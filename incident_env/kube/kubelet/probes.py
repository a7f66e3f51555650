"""Probes are tried on their own timing against what a process really serves.

One that keeps passing is not tried again until something that it depends on has changed.
"""

import math

from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.events import Recorder
from incident_env.kube.network.ends import Reached
from incident_env.kube.network.policies import port_number
from incident_env.kube.network.routes import listener
from incident_env.kube.software.settings import effects_of
from incident_env.kube.state.runs import ContainerRun, PodRun, ProbeRun
from incident_env.kube.state.software import Process, Role

STARTUP, READINESS, LIVENESS = PROBES = "startupProbe", "readinessProbe", "livenessProbe"
EVENTS = Recorder("kubelet")

_DNS_PATHS = ("/health", "/ready", "/metrics")
_UNTRIED = {passing: ProbeRun(passing) for passing in (False, True)}


def part_of(container: ContainerRun) -> str:
    """As an event names it."""
    return f"spec.{'containers' if container.part == 'app' else 'initContainers'}{{{container.name}}}"


def first_probes(spec: Object, *, passed: bool = False) -> dict[str, ProbeRun]:
    return {name: _UNTRIED[passed or name == LIVENESS] for name in PROBES if name in spec}


def try_probes(cluster: Cluster, run: PodRun, container: ContainerRun) -> tuple[str, float]:
    """Gives the probe for which the container must be killed, if any, and when one is next due."""
    probes, due_s = dict(container.probes), math.inf
    for name in probes:
        if (name == STARTUP) == container.started:
            continue
        probes[name], given_up = _try(cluster, run, container, name, probes[name])
        if given_up and name != READINESS:
            return name, due_s
        container.started |= name == STARTUP and probes[name].passing
        due_s = min(due_s, probes[name].due_s)
    container.probes = probes
    container.ready = container.started and (READINESS not in probes or probes[READINESS].passing)
    return "", due_s


def patience_s(container: ContainerRun) -> float:
    """The shortest timeout of its probes that have to queue as requests do."""
    application = container.process and container.process.application
    if not application or application.ready_path == application.live_path:
        return math.inf
    timeouts_s = [
        probe["timeoutSeconds"]
        for name in PROBES
        if (probe := container.spec.get(name))
        and probe.get("httpGet", {}).get("path") == application.ready_path
    ]
    return float(min(timeouts_s)) if timeouts_s else math.inf


def _try(
    cluster: Cluster, run: PodRun, container: ContainerRun, name: str, state: ProbeRun
) -> tuple[ProbeRun, bool]:
    """Gives its new state, and whether it has failed too often."""
    assert container.process
    probe, now_s, listens_s = container.spec[name], cluster.now_s, container.process.listens_s
    period_s = probe["periodSeconds"]
    first_s = container.started_s + max(probe.get("initialDelaySeconds", 0), 1)
    failure = failure_of(cluster, run, container, probe)
    passing, streak, tried_s, due_s = state
    just_started = (
        name == READINESS and tried_s == -math.inf and now_s >= first_s and STARTUP in container.probes
    )
    if now_s >= due_s or just_started:
        # Tries before the process could listen are not made one by one, since each would be refused.
        tries = 1 if passing or just_started else round((now_s - max(tried_s, first_s - period_s)) / period_s)
        refused = tries if failure else tries - 1
        if refused:
            why = failure or _refusal(run, container, probe)
            message = f"{name[:-5].capitalize()} probe failed: {why}"
            EVENTS.warning(cluster, run.pod, "Unhealthy", message, part_of(container), refused)
        against = bool(failure) if passing or name == STARTUP else not failure
        streak, tried_s, due_s = streak + (tries if failure else 1) if against else 0, now_s, math.inf
        if failure and streak >= probe["failureThreshold"]:
            return ProbeRun(False, 0, now_s, now_s + period_s), True
        if not failure and not passing and (name == STARTUP or streak >= probe["successThreshold"]):
            passing, streak = True, 0
    if passing and not failure and not streak:
        return ProbeRun(True, 0, tried_s), False
    if due_s == math.inf:
        due_s = first_s + period_s * max(math.floor((now_s - first_s) / period_s + 1e-9) + 1, 0)
        if not passing and "exec" not in probe and due_s < listens_s < math.inf:
            skipped = math.ceil((listens_s - due_s) / period_s)
            due_s += period_s * (
                min(skipped, probe["failureThreshold"] - streak - 1) if name == STARTUP else skipped
            )
    return ProbeRun(passing, streak, tried_s, due_s), False


def failure_of(cluster: Cluster, run: PodRun, container: ContainerRun, probe: Object) -> str:
    """Why it would fail now. Empty if it would pass."""
    if cluster.written.vouches_for(container.spec, probe):
        return "" if container.listening else "connection refused"
    if command := probe.get("exec"):
        assert container.process
        ran = cluster.interpreter(
            cluster, run, container, container.process.environment, command["command"], ""
        )
        if ran.loops or ran.lasts_s > probe["timeoutSeconds"]:
            return f"command timed out after {probe['timeoutSeconds']}s"
        said, status = (ran.output.stdout + ran.output.stderr).strip(), ran.output.status
        return (said or f"exit status {status}") if status else ""
    port = _port_of(container, probe)
    if port is None:
        return f"unable to find a port named {quoted(_handler(probe)['port'])}"
    end = listener(run, port)
    if not isinstance(end, Reached) or not end.container.process:
        return _refusal(run, container, probe)
    if not (request := probe.get("httpGet")):
        return ""
    if request["scheme"] == "HTTPS" and end.container.process.role is not Role.WEBHOOK:
        return f"{_asking(run, port, request)}: http: server gave HTTP response to HTTPS client"
    answer = answer_to(cluster, run, end.container.process, request["path"].partition("?")[0])
    if isinstance(answer, str):
        return f"{_asking(run, port, request)}: {answer}"
    return f"HTTP probe failed with statuscode: {answer}" if answer >= 400 else ""


def answer_to(cluster: Cluster, run: PodRun, process: Process, path: str) -> int | str:
    """The status with which a process answers a GET, or why there is none."""
    if not (application := process.application):
        return 404 if process.role is Role.DNS and path not in _DNS_PATHS else 200
    if not cluster.site.packages[application.component].speaks_http:
        return "EOF"
    if path == application.ready_path:
        if any(each.unready for each in effects_of(process)):
            return 503
        return (
            "context deadline exceeded (Client.Timeout exceeded while awaiting headers)" if run.slow else 200
        )
    if path in (application.live_path, "/metrics", *application.other_paths):
        return 200
    return (
        200
        if any(path == each.name.removeprefix("GET ") for each in application.component.endpoints)
        else 404
    )


def _handler(probe: Object) -> Object:
    handler: Object = probe.get("httpGet") or probe.get("tcpSocket") or probe["grpc"]
    return handler


def _port_of(container: ContainerRun, probe: Object) -> int | None:
    return port_number([container.spec], _handler(probe)["port"])


def _asking(run: PodRun, port: int | None, request: Object) -> str:
    return f'Get "{request["scheme"].lower()}://{run.address}:{port}{request["path"]}"'


def _refusal(run: PodRun, container: ContainerRun, probe: Object) -> str:
    port = _port_of(container, probe)
    refused = f"dial tcp {run.address}:{port}: connect: connection refused"
    return f"{_asking(run, port, probe['httpGet'])}: {refused}" if "httpGet" in probe else refused
