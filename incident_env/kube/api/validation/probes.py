"""Probes and lifecycle hooks."""

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes

PROBES = ("livenessProbe", "readinessProbe", "startupProbe")
_COUNTS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")


def check_probes_and_hooks(causes: Causes, container: Object, path: str, grace_s: int) -> None:
    for name, hook in container.get("lifecycle", {}).items():
        at = f"{path}.lifecycle.{name}"
        handler = _check_handler(causes, hook, at, ("exec", "httpGet", "tcpSocket", "sleep"))
        if handler == "sleep" and not 0 <= hook["sleep"]["seconds"] <= grace_s:
            detail = f"must be non-negative and less than terminationGracePeriodSeconds ({grace_s})"
            causes.invalid(f"{at}.sleep", hook["sleep"]["seconds"], detail)
    for name in PROBES:
        if name in container:
            _check_probe(causes, container[name], f"{path}.{name}", may_kill=name != "readinessProbe")


def _check_probe(causes: Causes, probe: Object, path: str, *, may_kill: bool) -> None:
    _check_handler(causes, probe, path, ("exec", "httpGet", "tcpSocket", "grpc"))
    causes.non_negative(probe, path, *_COUNTS)
    if (grace_s := probe.get("terminationGracePeriodSeconds")) is not None:
        if grace_s <= 0:
            causes.invalid(f"{path}.terminationGracePeriodSeconds", grace_s, "must be greater than 0")
        if not may_kill:
            causes.invalid(
                f"{path}.terminationGracePeriodSeconds", grace_s, "must not be set for readinessProbes"
            )
    if may_kill and probe["successThreshold"] != 1:
        causes.invalid(f"{path}.successThreshold", probe["successThreshold"], "must be 1")


def _check_handler(causes: Causes, part: Object, path: str, handlers: tuple[str, ...]) -> str | None:
    handler = causes.one_of(part, path, handlers, "handler type")
    if handler == "exec":
        causes.present(part["exec"], f"{path}.exec", "command")
    elif handler and handler != "sleep":
        causes.port(f"{path}.{handler}.port", part[handler]["port"])
    if handler == "httpGet":
        causes.choice(f"{path}.httpGet.scheme", part["httpGet"]["scheme"], ("HTTP", "HTTPS"))
        for header in part["httpGet"].get("httpHeaders", ()):
            causes.form(f"{path}.httpGet.httpHeaders", header["name"], names.header_name)
    return handler
