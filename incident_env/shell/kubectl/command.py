"""`kubectl`: which command a line is, and the flags that each takes."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from incident_env.backends.kubernetes.discovery import API_VERSIONS
from incident_env.kube.api.status import quoted
from incident_env.kube.kind import Kind
from incident_env.kube.reading import denial
from incident_env.kube.visit import Visit
from incident_env.shell.flags import listed_flags
from incident_env.shell.kubectl import about, changes, containers, creation, maintenance, rollout, top
from incident_env.shell.kubectl.describe import DESCRIBE_FLAGS, describe
from incident_env.shell.kubectl.events import EVENTS_FLAGS, events
from incident_env.shell.kubectl.formats import WRITING, output_format
from incident_env.shell.kubectl.get import GET_FLAGS, get
from incident_env.shell.kubectl.invocation import GLOBAL_FLAGS, Failure, Invocation
from incident_env.shell.kubectl.logs import LOGS_FLAGS, logs
from incident_env.shell.kubectl.targets import SELECTING
from incident_env.shell.kubectl.wait import WAIT_FLAGS, wait
from incident_env.shell.program import Output

MAX_ARGUMENTS = 200


class _Command(NamedTuple):
    run: Callable[[Invocation], object]
    flags: str = ""


_CHANGING = f"{SELECTING} {WRITING}"
_DRAINING = "selector/l= dry-run force ignore-daemonsets delete-emptydir-data grace-period= timeout="
_COMMANDS = {
    "get": _Command(get, GET_FLAGS),
    "describe": _Command(describe, DESCRIBE_FLAGS),
    "logs": _Command(logs, LOGS_FLAGS),
    "top pod": _Command(top.top_pods, top.TOP_FLAGS),
    "top node": _Command(top.top_nodes, top.TOP_FLAGS),
    "events": _Command(events, EVENTS_FLAGS),
    "wait": _Command(wait, WAIT_FLAGS),
    "rollout history": _Command(rollout.history, f"{rollout.ROLLOUT_FLAGS} revision="),
    "rollout status": _Command(rollout.status, f"{rollout.ROLLOUT_FLAGS} watch/w timeout="),
    "rollout restart": _Command(rollout.restart, rollout.ROLLOUT_FLAGS),
    "rollout undo": _Command(rollout.undo, f"{rollout.ROLLOUT_FLAGS} to-revision= dry-run"),
    "set image": _Command(containers.set_image, _CHANGING),
    "set env": _Command(containers.set_env, f"{_CHANGING} containers/c= env/e= list overwrite"),
    "set resources": _Command(containers.set_resources, f"{_CHANGING} containers/c= limits= requests="),
    "scale": _Command(changes.scale, f"{_CHANGING} replicas= current-replicas= timeout="),
    "autoscale": _Command(creation.autoscale, f"{_CHANGING} min= max= cpu= cpu-percent= name="),
    "patch": _Command(changes.patch, f"{WRITING} filename/f= patch/p= type="),
    "label": _Command(partial(changes.mark, "label"), f"{_CHANGING} overwrite"),
    "annotate": _Command(partial(changes.mark, "annotation"), f"{_CHANGING} overwrite"),
    "delete": _Command(
        changes.delete, f"{SELECTING} dry-run force now wait grace-period= timeout= ignore-not-found"
    ),
    "apply": _Command(creation.apply, f"{WRITING} filename/f= force overwrite server-side force-conflicts"),
    "replace": _Command(creation.replace, f"{WRITING} filename/f="),
    "create": _Command(creation.create, f"{WRITING} filename/f="),
    "create deployment": _Command(creation.create_deployment, f"{WRITING} image= replicas/r= port="),
    "create configmap": _Command(creation.create_config_map, f"{WRITING} from-literal="),
    "create namespace": _Command(creation.create_namespace, WRITING),
    "cordon": _Command(maintenance.cordon, "selector/l= dry-run"),
    "uncordon": _Command(partial(maintenance.cordon, closed=False), "selector/l= dry-run"),
    "drain": _Command(maintenance.drain, _DRAINING),
    "api-resources": _Command(about.api_resources, "namespaced no-headers output/o="),
    "api-versions": _Command(lambda run: run.say("\n".join(sorted(API_VERSIONS)))),
    "auth can-i": _Command(about.can_i, "all-namespaces/A"),
    "cluster-info": _Command(lambda run: run.say(about.CLUSTER_INFO)),
    "config current-context": _Command(lambda run: run.say(about.CONTEXT)),
    "config get-contexts": _Command(lambda run: run.write(about.CONTEXTS)),
    "version": _Command(about.version, "client"),
}
# These two are refused whatever their flags: the first by the server, which lets nobody create that resource.
_DENIED = {
    **dict.fromkeys(("exec", "cp"), "pods/exec"),
    "attach": "pods/attach",
    "debug": "pods/ephemeralcontainers",
    "port-forward": "pods/portforward",
    "run": "pods",
}
_READ_ONLY = "open /home/oncall/.kube/config.lock: read-only file system"
_IMPOSSIBLE = {
    **dict.fromkeys(("config set-context", "config use-context"), _READ_ONLY),
    "edit": 'unable to launch the editor "vi"',
    "explain": "couldn't fetch the OpenAPI schema: the server does not publish one",
    "proxy": "listen tcp 127.0.0.1:8001: socket: operation not permitted",
    "rollout pause": "rollouts in this namespace cannot be paused",
    "rollout resume": "the deployment is not paused",
}
_ALIASES = {
    **dict.fromkeys(("pods", "po"), "pod"),
    **dict.fromkeys(("nodes", "no"), "node"),
    "deploy": "deployment",
    "cm": "configmap",
    "ns": "namespace",
}
_NAMES = {*_COMMANDS, *_DENIED, *_IMPOSSIBLE}
_FAMILIES = {name.split()[0] for name in _NAMES if " " in name}


def kubectl(visit: Visit, arguments: list[str], stdin: str) -> Output:
    run = Invocation(visit, stdin)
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
        if name in _NAMES and longer not in _NAMES:
            break
        name = longer
        del rest[place]
    return name, rest


def _dispatch(run: Invocation, name: str, arguments: list[str]) -> None:
    if name in _IMPOSSIBLE:
        raise Failure(_IMPOSSIBLE[name])
    if name in _DENIED:
        run.read([f"-n={value}" for flag, value in pairwise(arguments) if flag in ("-n", "--namespace")], "")
        raise denial(Kind("Pod", _DENIED[name]), "create", run.namespace)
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
