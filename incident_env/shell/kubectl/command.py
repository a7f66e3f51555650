"""`kubectl`: which command a line is, and the flags that each takes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from incident_env.backends.kubernetes.discovery import API_VERSIONS
from incident_env.kube.api import kinds
from incident_env.kube.api.status import quoted
from incident_env.kube.client import Client, Output
from incident_env.shell.flags import listed_flags
from incident_env.shell.kubectl import (
    about,
    applying,
    changes,
    maintenance,
    rights,
    rollout,
    running,
    setting,
    top,
)
from incident_env.shell.kubectl.creation import access, data, network, workloads
from incident_env.shell.kubectl.deletion import DELETING, delete
from incident_env.shell.kubectl.describe.command import DESCRIBE_FLAGS, describe
from incident_env.shell.kubectl.environment import ENV_FLAGS, set_env
from incident_env.shell.kubectl.events import EVENTS_FLAGS, events
from incident_env.shell.kubectl.explain import explain
from incident_env.shell.kubectl.formats import WRITING, output_format
from incident_env.shell.kubectl.forwarding import port_forward
from incident_env.shell.kubectl.get import GET_FLAGS, get
from incident_env.shell.kubectl.invocation import GLOBAL_FLAGS, Failure, Invocation
from incident_env.shell.kubectl.logs import LOGS_FLAGS, logs
from incident_env.shell.kubectl.targets import SELECTING
from incident_env.shell.kubectl.wait import WAIT_FLAGS, wait

MAX_ARGUMENTS = 200


class _Command(NamedTuple):
    run: Callable[[Invocation], object]
    flags: str = ""


_CHANGING = f"{SELECTING} {WRITING}"
_CREATIONS = {
    "deployment": _Command(workloads.deployment, "image= replicas/r= port="),
    "job": _Command(workloads.job, "image= from="),
    "cronjob": _Command(workloads.cron_job, "image= schedule= restart="),
    "poddisruptionbudget": _Command(workloads.budget, "selector= min-available= max-unavailable="),
    "quota": _Command(workloads.quota, "hard= scopes="),
    "priorityclass": _Command(
        workloads.priority_class, "value= description= global-default preemption-policy="
    ),
    "namespace": _Command(workloads.namespace),
    "configmap": _Command(data.config_map, data.DATA_FLAGS),
    "secret generic": _Command(data.generic_secret, f"{data.DATA_FLAGS} type="),
    "secret tls": _Command(data.tls_secret, "cert= key="),
    "secret docker-registry": _Command(data.registry_secret, f"{data.REGISTRY_FLAGS} from-file="),
    "serviceaccount": _Command(access.service_account),
    "role": _Command(partial(access.role, kinds.ROLE), access.ROLE_FLAGS),
    "clusterrole": _Command(
        partial(access.role, kinds.CLUSTER_ROLE), f"{access.ROLE_FLAGS} non-resource-url="
    ),
    "rolebinding": _Command(partial(access.binding, kinds.ROLE_BINDING), f"{access.BINDING_FLAGS} role="),
    "clusterrolebinding": _Command(partial(access.binding, kinds.CLUSTER_ROLE_BINDING), access.BINDING_FLAGS),
    "service clusterip": _Command(partial(network.service, "ClusterIP"), "tcp= clusterip="),
    "service nodeport": _Command(partial(network.service, "NodePort"), "tcp= node-port="),
    "service loadbalancer": _Command(partial(network.service, "LoadBalancer"), "tcp="),
    "service externalname": _Command(partial(network.service, "ExternalName"), "tcp= external-name="),
    "ingress": _Command(network.ingress, "rule= class= default-backend= annotation="),
}
_COMMANDS = {
    "get": _Command(get, GET_FLAGS),
    "describe": _Command(describe, DESCRIBE_FLAGS),
    "logs": _Command(logs, LOGS_FLAGS),
    "top pod": _Command(top.top_pods, top.TOP_FLAGS),
    "top node": _Command(top.top_nodes, top.TOP_FLAGS),
    "events": _Command(events, EVENTS_FLAGS),
    "wait": _Command(wait, WAIT_FLAGS),
    "exec": _Command(running.execute, running.EXEC_FLAGS),
    "run": _Command(running.run_pod, f"{WRITING} {running.RUN_FLAGS}"),
    "debug": _Command(running.debug, running.DEBUG_FLAGS),
    "rollout history": _Command(rollout.history, f"{rollout.ROLLOUT_FLAGS} revision="),
    "rollout status": _Command(rollout.status, f"{rollout.ROLLOUT_FLAGS} watch/w timeout= revision="),
    "rollout restart": _Command(rollout.restart, rollout.ROLLOUT_FLAGS),
    "rollout undo": _Command(rollout.undo, f"{rollout.ROLLOUT_FLAGS} to-revision= dry-run"),
    "rollout pause": _Command(rollout.pause, rollout.ROLLOUT_FLAGS),
    "rollout resume": _Command(partial(rollout.pause, paused=False), rollout.ROLLOUT_FLAGS),
    "set image": _Command(setting.set_image, _CHANGING),
    "set env": _Command(set_env, f"{_CHANGING} {ENV_FLAGS}"),
    "set resources": _Command(setting.set_resources, f"{_CHANGING} containers/c= limits= requests="),
    "set selector": _Command(setting.set_selector, f"{WRITING} all filename/f="),
    "set serviceaccount": _Command(setting.set_service_account, f"{WRITING} all filename/f="),
    "scale": _Command(changes.scale, f"{_CHANGING} replicas= current-replicas= timeout="),
    "autoscale": _Command(workloads.autoscale, f"{_CHANGING} min= max= cpu= memory= cpu-percent= name="),
    "expose": _Command(network.expose, f"{WRITING} {network.EXPOSE_FLAGS}"),
    "patch": _Command(changes.patch, f"{WRITING} filename/f= patch/p= patch-file= type="),
    "label": _Command(partial(changes.mark, "label"), f"{_CHANGING} overwrite list"),
    "annotate": _Command(partial(changes.mark, "annotation"), f"{_CHANGING} overwrite list"),
    "delete": _Command(delete, f"{SELECTING} {DELETING} dry-run now ignore-not-found output/o="),
    "apply": _Command(applying.apply, f"{WRITING} filename/f= force overwrite server-side force-conflicts"),
    "replace": _Command(applying.replace, f"{WRITING} {DELETING} filename/f="),
    "create": _Command(applying.create, f"{WRITING} filename/f="),
    **{f"create {what}": _Command(run, f"{WRITING} {flags}") for what, (run, flags) in _CREATIONS.items()},
    "cordon": _Command(maintenance.cordon, "selector/l= dry-run"),
    "uncordon": _Command(partial(maintenance.cordon, closed=False), "selector/l= dry-run"),
    "taint": _Command(maintenance.taint, f"{WRITING} selector/l= all overwrite"),
    "drain": _Command(maintenance.drain, maintenance.DRAIN_FLAGS),
    "api-resources": _Command(about.api_resources, "namespaced api-group= verbs= no-headers output/o="),
    "api-versions": _Command(lambda run: run.say("\n".join(sorted(API_VERSIONS)))),
    "auth can-i": _Command(rights.can_i, "all-namespaces/A subresource= list quiet/q"),
    "auth whoami": _Command(rights.whoami),
    "explain": _Command(explain, "recursive api-version="),
    "port-forward": _Command(port_forward, "address= pod-running-timeout="),
    "cluster-info": _Command(lambda run: run.say(about.CLUSTER_INFO)),
    "config current-context": _Command(lambda run: run.say(about.CONTEXT)),
    "config get-contexts": _Command(lambda run: run.write(about.CONTEXTS)),
    "version": _Command(about.version, "client"),
}
_READ_ONLY = "open /home/oncall/.kube/config.lock: read-only file system"
# These are refused whatever their flags.
_IMPOSSIBLE = {
    **dict.fromkeys(("config set-context", "config use-context"), _READ_ONLY),
    "attach": "attach is not supported: use `logs` or `exec`",
    "cp": "cp is not supported: use `exec` with `cat`",
    "diff": "diff is not supported: use `apply --dry-run=server -o yaml`",
    "edit": 'unable to launch the editor "vi"',
    "proxy": "listen tcp 127.0.0.1:8001: socket: operation not permitted",
}
_ALIASES = {
    **dict.fromkeys(("pods", "po"), "pod"),
    **dict.fromkeys(("nodes", "no"), "node"),
    "cj": "cronjob",
    "cm": "configmap",
    "deploy": "deployment",
    "ing": "ingress",
    "ns": "namespace",
    "pc": "priorityclass",
    "pdb": "poddisruptionbudget",
    "resourcequota": "quota",
    "sa": "serviceaccount",
    "svc": "service",
}
_NAMES = {*_COMMANDS, *_IMPOSSIBLE}
_FAMILIES = {name.rpartition(" ")[0] for name in _NAMES if " " in name}


def kubectl(client: Client, arguments: list[str], stdin: str) -> Output:
    run = Invocation(client, arguments, stdin)
    with run.going_on():
        if len(arguments) > MAX_ARGUMENTS:
            raise Failure(f"a command may have at most {MAX_ARGUMENTS} arguments")
        _dispatch(run, *_split(arguments))
    return Output("".join(run.stdout), "".join(run.stderr), run.status)


def _split(arguments: list[str]) -> tuple[str, list[str]]:
    """The command's name, and the other arguments. Before the name, a flag is taken to have a value."""
    name, rest, place = "", list(arguments), 0
    while place < len(rest) and (not name or name in _FAMILIES):
        word = rest[place]
        if word.startswith("-"):
            is_one_flag = "=" not in word and (len(word) == 2 or word[1:2] == "-")
            place += 2 if is_one_flag and word not in ("-A", "-h", "--help") else 1
            continue
        longer = f"{name} {_ALIASES.get(word, word)}" if name else word
        if name in _NAMES and longer not in _NAMES and longer not in _FAMILIES:
            break
        name = longer
        del rest[place]
    return name, rest


def _dispatch(run: Invocation, name: str, arguments: list[str]) -> None:
    if name in _IMPOSSIBLE:
        raise Failure(_IMPOSSIBLE[name])
    if name not in _COMMANDS:
        if name not in ("", "help", *_FAMILIES):
            parent, _, word = f"kubectl {name}".rpartition(" ")
            raise Failure(f"unknown command {quoted(word)} for {quoted(parent)}")
        known = [each for each in _COMMANDS if name == "help" or each.startswith(name)]
        return run.say("Available Commands:\n" + "\n".join(f"  {each}" for each in known))
    command = _COMMANDS[name]
    try:
        run.read(arguments, command.flags)
    except Failure as failure:
        raise Failure(f"{failure}\nSee 'kubectl {name} --help' for usage.") from None
    if run.on("help"):
        return run.say(f"Usage:\n  kubectl {name} [options]\n\nOptions:\n{_options(command.flags)}")
    if run.text("context", about.CONTEXT) != about.CONTEXT:
        raise Failure(f"context {quoted(run.text('context'))} does not exist")
    output_format(run)  # a mistake in it is found before anything is changed
    command.run(run)
    return None


def _options(flags: str) -> str:
    return "\n".join(
        f"  {f'-{letter}, ' if letter else ''}--{name}{'=VALUE' if takes_value else ''}"
        for name, letter, takes_value in listed_flags(f"{flags} {GLOBAL_FLAGS}")
    )
