"""Commands in a container: its own, those of its probes, and those of `kubectl exec`."""

import math
import posixpath
import re
from collections.abc import Mapping

from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster, Ran
from incident_env.kube.connection import Connection
from incident_env.kube.kubelet.environment import expanded
from incident_env.kube.kubelet.mounts import files_of
from incident_env.kube.network.names import resolver_of
from incident_env.kube.server.access import service_account
from incident_env.kube.software.launching import component_in
from incident_env.kube.software.registry import look_up, reference_of
from incident_env.kube.state.runs import ContainerRun, PodRun
from incident_env.kube.state.software import Role
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.bash.host import NOT_FOUND, TIMED_OUT
from incident_env.shell.bash.scripts import ScriptRun, run_script
from incident_env.shell.bash.workers import program_names
from incident_env.shell.inside.arguments import Failure, Unsupported, leading_options, lines
from incident_env.shell.inside.context import Context, Program
from incident_env.shell.inside.nodes import run_on_node
from incident_env.shell.inside.programs import PROGRAMS
from incident_env.shell.inside.running import bound
from incident_env.shell.inside.system import disk
from incident_env.shell.inside.system.kernel import kernel_files
from incident_env.shell.inside.system.stress import keep_running
from incident_env.shell.kubectl.command import kubectl

MAX_WRITTEN = 200_000  # characters in the files that commands leave in one container

_SLEEP = re.compile(r"[0-9]{1,9}|inf|infinity")
_JOB = re.compile(r"(?<![&>|<])&(?![&>])(?!\w+=)")
_STILL_RUNNING = "the command was still running, and has been stopped\n"


def run_in_container(
    cluster: Cluster,
    run: PodRun,
    container: ContainerRun,
    environment: Mapping[str, str],
    words: list[str],
    stdin: str,
) -> Ran:
    """It is a cluster's `Interpreter`."""
    is_own = _is_own(container, environment, words)
    if is_own and len(words) == 2 and words[0] == "sleep" and _SLEEP.fullmatch(words[1]):
        return Ran(Output(), float(words[1]))
    context = Context(
        cluster, cluster.machines[run.node], run, container, is_own, root=_host_root(run, container)
    )
    given = _system_files(run) | kernel_files(context, [*words, stdin]) | files_of(cluster, run, container)
    context.seen = disk.files_under(context)
    files, own = {**container.written, **given, **context.seen}, _programs(context, run, container)
    if (
        is_own
        and "command" not in container.spec
        and "curl" in reference_of(container.spec["image"]).repository
    ):
        words = _found(words, own, files) or ["curl", *words]  # as that image's entrypoint does
    if not (words := _found(words, own, files)):
        return Ran(Output(stderr="executable file not found in $PATH\n", status=NOT_FOUND), found=False)
    context.has_jobs = any(
        _JOB.search(text) for text in (*words, stdin, *(files.get(each, "") for each in words))
    )
    script = run_script(
        words,
        stdin,
        environment={"HOSTNAME": _hostname(run), **environment},
        files=files,
        tools=bound(context, own),
        now_unix_s=context.now_unix_s,
        hostname=_hostname(run),
        keep_files=True,
    )
    complaints = "" if script.files is None else _keep(context, container, given, script.files)
    return _outcome(context, script, complaints)


def _is_own(container: ContainerRun, environment: Mapping[str, str], words: list[str]) -> bool:
    """A script that loops is run again while its container has a process."""
    if not (container.process and container.process.loops):
        return container.process is None
    own = [
        expanded(each, environment)
        for each in (*container.spec.get("command", ()), *container.spec.get("args", ()))
    ]
    return words == own


def _hostname(run: PodRun) -> str:
    return (
        run.node if run.pod["spec"].get("hostNetwork") else str(run.pod["spec"].get("hostname", run.key[1]))
    )


def _system_files(run: PodRun) -> dict[str, str]:
    servers, searches, dots = resolver_of(run.key[0], run.pod["spec"])
    resolver = [f"search {' '.join(searches)}"] * bool(searches) + [f"nameserver {each}" for each in servers]
    hosts = ["# Kubernetes-managed hosts file.", "127.0.0.1\tlocalhost", f"{run.address}\t{_hostname(run)}"]
    hosts += [
        "\t".join([each["ip"], *each.get("hostnames", ())]) for each in run.pod["spec"].get("hostAliases", ())
    ]
    return {
        "/etc/resolv.conf": lines(resolver + [f"options ndots:{dots}"] * (dots != 1)),
        "/etc/hosts": lines(hosts),
    }


def _host_root(run: PodRun, container: ContainerRun) -> str | None:
    """Where it has mounted the root of its node."""
    names = [
        each["name"]
        for each in run.pod["spec"].get("volumes", ())
        if each.get("hostPath", {}).get("path") == "/"
    ]
    mounts = (each for each in container.spec.get("volumeMounts", ()) if each["name"] in names)
    return next((each["mountPath"].rstrip("/") for each in mounts if not each.get("readOnly")), None)


def _programs(context: Context, run: PodRun, container: ContainerRun) -> dict[str, Program]:
    cluster, name = context.cluster, container.spec["image"]
    own = PROGRAMS | {"chroot": _chroot, "nsenter": _nsenter} | (disk.PROGRAMS if context.root else {})
    if "kubectl" in reference_of(name).repository:
        own["kubectl"] = _kubectl
    entrypoint, found = "", look_up(cluster, name)
    if component := component_in(cluster, run.pod, container.spec):
        entrypoint = cluster.applications[component.index].entrypoint
    elif found and found.role is not Role.SCRIPT:
        entrypoint = found.entrypoint
    if short := posixpath.basename(entrypoint):
        own |= dict.fromkeys((entrypoint, short, f"./{short}"), _entrypoint)
    return own


def _found(words: list[str], own: Mapping[str, Program], files: Mapping[str, str]) -> list[str]:
    """The command as the shell should be given it, or nothing if there is no such program."""
    if not words or words[0] in own or files.get(posixpath.join("/", words[0]), "").startswith("#!"):
        return words
    folder, name = posixpath.split(words[0])
    name = "sh" if name in ("ash", "dash") else name
    is_known = name in own or name in program_names()
    in_path = folder in ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin")
    return [name, *words[1:]] if is_known and in_path else []


def _keep(
    context: Context, container: ContainerRun, given: Mapping[str, str], left: Mapping[str, str]
) -> str:
    """Gives a complaint for whatever cannot be kept."""
    complaints = [f"{path}: Read-only file system" for path, text in given.items() if left.get(path) != text]
    elsewhere = f"{context.root}/" if context.root else ()
    written = {
        path: text for path, text in left.items() if path not in given and not path.startswith(elsewhere)
    }
    if sum(len(path) + len(text) for path, text in written.items()) > MAX_WRITTEN:
        complaints.append("No space left on device, so the files are as they were")
    else:
        container.written = written
    return lines(complaints) + (disk.keep(context, left) if context.root else "")


def _outcome(context: Context, script: ScriptRun, complaints: str) -> Ran:
    stdout, stderr, status = script.output
    output = Output(stdout + context.last_words, stderr + complaints, status or int(bool(complaints)))
    if context.launched_s is not None:
        if context.hog:
            keep_running(context, context.hog)
        return Ran(output, context.launched_s + context.waited_s, launched=True)
    lasts_s = script.slept_s + context.waited_s
    if context.has_jobs and (context.ports or context.hog) and not script.slept_s:  # It ends in `wait`.
        lasts_s = math.inf
    if not context.is_own and (script.endless or lasts_s == math.inf):
        output = Output(output.stdout, output.stderr + _STILL_RUNNING, TIMED_OUT)
    # A server that starts again after each request is simply serving.
    if script.endless and context.ports:
        return Ran(output, math.inf, ports=context.ports, hog=context.hog)
    return Ran(output, lasts_s, script.endless, ports=context.ports, hog=context.hog)


def _entrypoint(context: Context, arguments: list[str], stdin: str) -> Output:
    assert context.container
    if context.is_own:
        caller = CALLER.get()
        context.launched_s = max(caller.host.now_unix_s() - context.now_unix_s, 0.0)
        caller.shell.sleep(math.inf)
    if (process := context.container.process) and process.ports:
        raise Failure(f"listen tcp :{process.ports[0]}: bind: address already in use")
    raise Unsupported("starting the image's program by hand", "the container's command")


def _kubectl(context: Context, arguments: list[str], stdin: str) -> Output:
    assert context.run
    namespace, spec = context.run.key[0], context.run.pod["spec"]
    if spec.get("automountServiceAccountToken") is False:
        raise Failure("The connection to the server localhost:8080 was refused")
    user = service_account(namespace, spec.get("serviceAccountName", "default"))
    return kubectl(Connection(context.cluster, user), [f"--namespace={namespace}", *arguments], stdin)


def _chroot(context: Context, arguments: list[str], stdin: str) -> Output:
    if not (context.root and arguments and arguments[0].rstrip("/") == context.root):
        raise Unsupported("a root other than the node's", "`kubectl debug node/NAME` and `chroot /host`")
    return _on_node(context, arguments[1:], stdin)


def _nsenter(context: Context, arguments: list[str], stdin: str) -> Output:
    assert context.run
    options, words = leading_options(["-t" if each == "--target" else each for each in arguments], "t")
    if not (
        context.root and context.run.pod["spec"].get("hostPID") and {"1", "-t1", "--target=1"} & {*options}
    ):
        raise Unsupported("entering anything but the node", "`kubectl debug node/NAME` and `nsenter -t 1 -a`")
    return _on_node(context, words, stdin)


def _on_node(context: Context, words: list[str], stdin: str) -> Output:
    disk.sync(context)
    return run_on_node(context.cluster, context.node, words or ["sh"], stdin)
