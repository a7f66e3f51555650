"""`kubectl port-forward`. It returns at once, and leaves its ports open for as long as their pod lasts."""

import re

from incident_env.backends.kubernetes.proxy import open_port
from incident_env.kube.api.kinds import SERVICE
from incident_env.kube.api.objects import Object, dig, name_of
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.pods import pods_of
from incident_env.shell.kubectl.targets import Target, one_target

_ANY_PORT = 40_000  # and the pod's own, for a client that leaves the choice to kubectl


def port_forward(run: Invocation) -> None:
    if len(run.words) < 2:
        raise Failure("TYPE/NAME and list of ports are required for port-forward")
    target = one_target(run, run.words[0])
    pod = pods_of(run, target)[0]
    ports = [_ports(target, pod, each) for each in run.words[1:]]
    if (phase := dig(pod, "status", "phase")) != "Running":
        raise Failure(f"unable to forward port because pod is not running. Current status={phase}")
    for local, remote in ports:
        open_port(run.client, local, pod, remote)
        run.say(f"Forwarding from 127.0.0.1:{local} -> {remote}\nForwarding from [::1]:{local} -> {remote}")


def _ports(target: Target, pod: Object, pair: str) -> tuple[int, int]:
    """The local one and the pod's, from LOCAL:REMOTE, :REMOTE or PORT."""
    local, colon, named = pair.rpartition(":")
    if target.kind is SERVICE:
        ports = target.whole["spec"].get("ports", ())
        if not (
            own := next((each for each in ports if named in (each.get("name"), str(each["port"]))), None)
        ):
            what = f"port {named}" if named.isdecimal() else f"port named '{named}'"
            raise Failure(f"Service {target.name} does not have a service {what}")
        asked, remote = own["port"], _port_in(pod, str(own["targetPort"]))
    else:
        asked = remote = _port_in(pod, named)
    if local and not _is_port(local):
        raise Failure(f"error parsing local port '{local}'")
    return (int(local or 0) or _ANY_PORT + remote % 10_000) if colon else asked, remote


def _port_in(pod: Object, port: str) -> int:
    if _is_port(port):
        return int(port)
    for container in pod["spec"]["containers"]:
        for each in container.get("ports", ()):
            if each.get("name") == port:
                return int(each["containerPort"])
    raise Failure(f"Pod '{name_of(pod)}' does not have a named port '{port}'")


def _is_port(text: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,5}", text)) and int(text) < 2**16
