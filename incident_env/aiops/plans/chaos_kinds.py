"""What each kind of Chaos Mesh experiment does, said as behaviours."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from incident_env.aiops.plans.plan import PlanWarning
from incident_env.catalog.fields import fold
from incident_env.errors import InputError

Spec = dict[str, Any]
Behaviors = dict[str, Spec]

KILLS = ("pod-kill", "container-kill")  # over at once: the pod is gone for as long as it takes to start

_NIL = re.compile(r"0[a-z]*|\[\]|\{\}|")
_COMMON = ("action", "mode", "value", "selector", "duration", "containernames")
_IO_ACTIONS = {
    "latency": "io_delay",
    "fault": "request_error",
    "attroverride": "request_error",
    "mistake": "corrupt_answer",
}


def section(spec: Spec, name: str) -> Spec:
    """One of a spec's mappings, with its keys in lower case."""
    return lowered(spec.get(name) or {}, name)


def lowered(value: object, what: str) -> Spec:
    if not isinstance(value, dict):
        raise InputError(f"{what} should be lines of key: value")
    return {str(key).strip().lower(): item for key, item in value.items() if item is not None}


def listed(spec: Spec, name: str) -> list[Any]:
    if not isinstance(items := spec.get(name, []), list):
        raise InputError(f"{name} should be a list")
    return items


def taken(what: str, given: Spec, *names: str) -> Spec:
    """Those of the settings that are simulated. Any other that is not nil gets a warning."""
    if ignored := [name for name in given if name not in names and not _NIL.fullmatch(str(given[name]))]:
        warnings.warn(f"{what}: {', '.join(ignored)} left out of the simulation", PlanWarning, stacklevel=1)
    return {name: given[name] for name in names if name in given}


def _refusal(kind: str, action: object, known: str) -> InputError:
    return InputError(f"{kind} with the action '{action or ''}' cannot be simulated; {known} can")


def _stress(spec: Spec) -> Behaviors:
    stressors = section(spec, "stressors")
    if "stressngstressors" in spec or not stressors.keys() & {"cpu", "memory"}:
        raise InputError("StressChaos can be simulated only with stressors.cpu or stressors.memory")
    taken("StressChaos", spec, *_COMMON, "stressors")
    return {
        f"{name}_stress": taken("StressChaos", section(stressors, name), "workers", size)
        for name, size in (("cpu", "load"), ("memory", "size"))
        if name in stressors
    }


def _pod(spec: Spec) -> Behaviors:
    if fold(spec.get("action")) not in ("pod-failure", *KILLS):
        raise _refusal("PodChaos", spec.get("action"), "pod-failure, pod-kill and container-kill")
    taken("PodChaos", spec, *_COMMON)
    return {"pod_failure": {}}


def _network(spec: Spec) -> Behaviors:
    action, behaviors = str(fold(spec.get("action", ""))), {}
    if action == "partition":
        taken("NetworkChaos", spec, *_COMMON, "target", "direction", "device")
        return {"network_partition": {}}
    if action not in ("delay", "loss", "corrupt", "netem"):
        raise _refusal("NetworkChaos", action, "delay, loss, corrupt, netem and partition")
    taken("NetworkChaos", spec, *_COMMON, "delay", "loss", "corrupt", "direction", "device")
    if "delay" in spec and action in ("delay", "netem"):
        behaviors["network_delay"] = taken("NetworkChaos", section(spec, "delay"), "latency")
    for name in ("corrupt", "loss"):  # TCP throws a corrupt packet away
        if name in spec and action in (name, "netem"):
            sizes = taken("NetworkChaos", section(spec, name), name)
            behaviors["network_loss"] = {"loss": sizes[name]} if sizes else {}
    if not behaviors:
        raise InputError(f"NetworkChaos with the action '{action}' lacks its settings, such as delay or loss")
    return behaviors


def _time(spec: Spec) -> Behaviors:
    taken("TimeChaos", spec, *_COMMON, "timeoffset", "clockids")
    return {"clock_skew": {"clock_offset": str(spec.get("timeoffset", "")).strip().lstrip("+-")}}


def _dns(spec: Spec) -> Behaviors:
    if (action := fold(spec.get("action"))) not in ("error", "random"):
        raise _refusal("DNSChaos", action, "error and random")
    taken("DNSChaos", spec, *_COMMON, "patterns")
    return {"dns_failure": {"wrong_address": 1} if action == "random" else {}}


def _http(spec: Spec) -> Behaviors:
    """Its actions are fields, and several may be given. It strikes all of a pod's paths and methods."""
    filters = {name: given for name, given in spec.items() if (name, given) != ("path", "*")}
    taken("HTTPChaos", filters, *_COMMON, "target", "port", "abort", "delay", "replace", "patch")
    if spec.get("abort"):
        return {"http_abort": {}}
    behaviors: Behaviors = {"http_delay": {"latency": spec["delay"]}} if "delay" in spec else {}
    edits = section(spec, "replace") | section(spec, "patch")
    edits = taken("HTTPChaos", edits, "body", "code", "path", "method")
    if edits:  # A server rejects a request that was tampered with, and a caller an answer.
        rejected = fold(spec.get("target")) == "request" or str(edits.get("code", ""))[:1] in ("4", "5")
        behaviors["request_error" if rejected else "corrupt_answer"] = {}
    if not behaviors:
        raise InputError("HTTPChaos needs abort, delay, or a body, code, path or method to replace or patch")
    return behaviors


def _io(spec: Spec) -> Behaviors:
    """Each request is taken to touch the volume once."""
    action = str(fold(spec.get("action", "")))
    if action not in _IO_ACTIONS:
        raise _refusal("IOChaos", action, "latency, fault, attrOverride and mistake")
    sizes = taken(
        "IOChaos", spec, *_COMMON, "volumepath", "path", "percent", "delay", "errno", "attr", "mistake"
    )
    parameters = {"percent": sizes.get("percent", 100)}
    if action == "latency":
        if "delay" not in sizes:
            raise InputError("IOChaos with the action 'latency' lacks its delay")
        parameters["latency"] = sizes["delay"]
    return {_IO_ACTIONS[action]: parameters}


def _jvm(spec: Spec) -> Behaviors:
    action = fold(spec.get("action"))
    if action not in ("exception", "return", "latency"):
        raise _refusal("JVMChaos", action, "exception, return and latency")
    taken("JVMChaos", spec, *_COMMON, "name", "port", "exception", "latency", "returnvalue")
    if action == "latency":
        return {"io_delay": {"latency": f"{spec.get('latency', '')}ms"}}
    return {"request_error" if action == "exception" else "early_return": {}}


_KINDS: dict[str, Callable[[Spec], Behaviors]] = {
    "DNSChaos": _dns,
    "HTTPChaos": _http,
    "IOChaos": _io,
    "JVMChaos": _jvm,
    "NetworkChaos": _network,
    "PodChaos": _pod,
    "StressChaos": _stress,
    "TimeChaos": _time,
}


def reader_of(kind: str) -> Callable[[Spec], Behaviors]:
    for name, read in _KINDS.items():
        if name.lower() == kind.lower():
            return read
    raise InputError(f"the kind '{kind}' cannot be simulated; {', '.join(_KINDS)}, Schedule and Workflow can")
