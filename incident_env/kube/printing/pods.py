"""A pod's row, whose status sums up those of its containers."""

from collections.abc import Mapping
from typing import Any

from incident_env.kube.api.kinds import POD
from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.printing.cells import NONE, Row, Table, condition, holds, since, spec_and_status

FINISHED = ("Succeeded", "Failed")


def _pod(pod: Object, now: float) -> Row:
    metadata, (spec, status) = pod["metadata"], spec_and_status(pod)
    word, counted, ready, size = _summary(pod, spec, status)
    if "deletionTimestamp" in metadata:
        if status.get("reason") == "NodeLost":
            word = "Unknown"
        elif status.get("phase") not in FINISHED:
            word = "Terminating"
    gates = spec.get("readinessGates")
    return [
        metadata["name"],
        f"{ready}/{size}",
        word,
        _restarts(counted, now),
        since(metadata.get("creationTimestamp"), now),
        status.get("podIP") or NONE,
        spec.get("nodeName") or NONE,
        status.get("nominatedNodeName") or NONE,
        f"{sum(holds(pod, each['conditionType']) for each in gates)}/{len(gates)}" if gates else NONE,
    ]


def _summary(
    pod: Object, spec: Mapping[str, Any], status: Mapping[str, Any]
) -> tuple[str, list[Object], int, int]:
    """Its status, the containers whose restarts count, how many are ready, and how many should be."""
    word = status.get("reason") or status.get("phase", "")
    if "schedulingGates" in spec and condition(pod, "PodScheduled").get("reason") == "SchedulingGated":
        word = "SchedulingGated"
    size, ready, counted = len(spec["containers"]), 0, status.get("containerStatuses", [])
    if inits := spec.get("initContainers"):
        sidecars = {each["name"] for each in inits if each.get("restartPolicy") == "Always"}
        hindrance, reached = _initialization(status.get("initContainerStatuses", []), sidecars, len(inits))
        beside = [each for each in reached if each["name"] in sidecars]
        size += len(sidecars)
        ready = sum(bool(each.get("started") and each.get("ready")) for each in beside)
        word, counted = hindrance or word, beside + counted
        if hindrance and not holds(pod, "Initialized"):
            return word, reached, ready, size
    word, running = _running(pod, word, status.get("containerStatuses", ()))
    return word, counted, ready + running, size


def _initialization(statuses: list[Object], sidecars: set[str], size: int) -> tuple[str, list[Object]]:
    """What holds it up, if anything does, and the init containers that it has come to."""
    for place, each in enumerate(statuses):
        state = each.get("state", NOTHING)
        ended, waiting = state.get("terminated"), state.get("waiting", NOTHING).get("reason")
        if (ended and not ended.get("exitCode")) or (each["name"] in sidecars and each.get("started")):
            continue
        if ended:
            why = _ending(ended)
        else:
            why = waiting if waiting and waiting != "PodInitializing" else f"{place}/{size}"
        return f"Init:{why}", statuses[: place + 1]
    return "", statuses


def _running(pod: Object, word: str, statuses: list[Object]) -> tuple[str, int]:
    """The first container that does not run gives the pod its status."""
    running = 0
    for each in reversed(statuses):
        state = each.get("state", NOTHING)
        if "running" in state:
            running += bool(each.get("ready"))
        elif "terminated" in state:
            word = _ending(state["terminated"])
        else:
            word = state.get("waiting", NOTHING).get("reason") or word
    if word == "Completed" and running:
        word = "Running" if holds(pod, "Ready") else "NotReady"
    return word, running


def _ending(ended: Object) -> str:
    code = f"Signal:{ended['signal']}" if ended.get("signal") else f"ExitCode:{ended.get('exitCode', 0)}"
    return ended.get("reason") or code


def _restarts(statuses: list[Object], now: float) -> str:
    count, latest = 0, ""
    for each in statuses:
        count += each.get("restartCount", 0)
        if last := each.get("lastState"):
            latest = max(latest, last.get("terminated", NOTHING).get("finishedAt") or "")
    return f"{count} ({since(latest, now)} ago)" if count and latest else str(count)


TABLES = {POD: Table("Name,Ready,Status,Restarts,Age,+IP,+Node,+Nominated Node,+Readiness Gates", _pod)}
