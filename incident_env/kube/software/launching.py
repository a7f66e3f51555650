"""What a container's process does once it is started: listen, run a script, or exit and say why."""

import math
import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.kube.api.objects import Object, controller_of, dig, labels_of
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.api.status import quoted
from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster, Ran
from incident_env.kube.kubelet.environment import environment_of, expanded
from incident_env.kube.kubelet.mounts import files_in, files_of, mount_at
from incident_env.kube.network.corefile import BadCorefile, read_corefile
from incident_env.kube.network.ends import first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import dial
from incident_env.kube.software.policy_server import BadPolicies, load_policies
from incident_env.kube.software.registry import reference_of
from incident_env.kube.software.settings import FLAGS, mistake_in, number
from incident_env.kube.software.stores import DATA_FOLDERS, DATA_OWNER
from incident_env.kube.state.needs import stated
from incident_env.kube.state.runs import ContainerRun, Line, PodRun
from incident_env.kube.state.software import Application, Exit, Image, Process, Role
from incident_env.world.system import Component

COREFILE = "/etc/coredns/Corefile"
DAEMON_START_S, GIVES_UP_S = 1.0, 2.0
KEPT_LINES = 200  # of a script's output

# The entrypoint of a store's image runs one of these in place of the server, if it is the first argument.
CLIENTS = ("sh", "bash", "sleep", "psql", "pg_isready", "mysql", "mysqladmin", "mongosh", "redis-cli")
_CANNOT_START = "failed to create containerd task: unable to start container process"
_PORT_FLAG = re.compile(r"--?(?:listen-)?port=([0-9]{1,5})")
_UNKNOWN_FLAG = re.compile(r"--?[A-Za-z][\w-]*")


class Launch(NamedTuple):
    process: Process
    lines: tuple[Line, ...] = ()


class _Refusal(Exception):
    """The program's last words."""


def component_in(cluster: Cluster, pod: Object, container: Object) -> Component | None:
    """The service whose program a container holds. Where several share an image, names tell them apart."""
    repository = cluster.registry.get(reference_of(container.get("image", "")).repository)
    if not (repository and repository.components) or cluster.written.companion(container):
        return None
    # A bare pod of a store's image is someone's client, unless it bears the store's name.
    is_client = repository.components[0].index in cluster.datastores and _is_bare(pod)
    if len(repository.components) == 1 and not is_client:
        return repository.components[0]
    for each in repository.components if cluster.written.services else ():
        if cluster.written.is_in(each, pod, container):
            return each
    names = container["name"], *labels_of(pod).values()
    by_name = {each.name: each for each in repository.components}
    own = next((by_name[name] for name in names if name in by_name), None)
    return own or next(
        (
            each
            for each in by_name.values()
            if [cluster.applications[each.index].entrypoint] == container.get("command", ())[:1]
        ),
        None,
    )


def _is_bare(pod: Object) -> bool:
    return pod.get("kind") == "Pod" and not controller_of(pod)


def launch(
    cluster: Cluster, run: PodRun, container: ContainerRun, image: Image, environment: Mapping[str, str]
) -> Launch:
    spec, now_s = container.spec, cluster.now_s
    if companion := cluster.written.companion(spec):
        return _as_companion(companion, environment, now_s)
    component = component_in(cluster, run.pod, spec) if image.role is Role.APPLICATION else None
    application = cluster.applications[component.index] if component else None
    entrypoint = application.entrypoint if application else image.entrypoint
    words = [
        expanded(each, environment) for each in (*spec.get("command", [entrypoint]), *spec.get("args", ()))
    ]
    if "command" not in spec and len(words) > 1 and (image.role is Role.SCRIPT or words[1] in CLIENTS):
        words = words[1:]
    role = Role.SERVER if image.role is Role.APPLICATION and not application else image.role
    process = Process(role, image, environment, image.ports, now_s + DAEMON_START_S, None, application)
    lines: tuple[Line, ...] = ()
    if role is Role.SCRIPT or posixpath.basename(words[0]) != posixpath.basename(entrypoint):
        ran = _run_script(cluster, run, container, environment, words)
        lines = tuple(
            Line(now_s, each) for each in (ran.output.stdout + ran.output.stderr).splitlines()[-KEPT_LINES:]
        )
        if not ran.launched:
            return Launch(_as_script(cluster, process, ran, words[0]), lines)
        words, now_s = [entrypoint], now_s + ran.lasts_s
    try:
        process = _started(cluster, run, container, process, words[1:], now_s)
    except _Refusal as refusal:
        said = Line(
            now_s + GIVES_UP_S / 2,
            f"FATAL {refusal}" if application else str(refusal),
            leveled=bool(application),
        )
        return Launch(
            process._replace(listens_s=math.inf, exit=Exit(now_s + GIVES_UP_S, 1)),
            (*lines, *_greeting(process, now_s), said),
        )
    return Launch(process, (*lines, *_greeting(process, now_s)))


def long_running(cluster: Cluster, run: PodRun, container: ContainerRun, image: Image) -> Process:
    """The process of a container that was already running when the cluster was founded."""
    component = component_in(cluster, run.pod, container.spec) if image.role is Role.APPLICATION else None
    application = cluster.applications[component.index] if component else None
    environment = environment_of(cluster, run.key[0], container.spec, run)
    image = cluster.written.companion(container.spec) or image
    ports = (application.port, *application.other_ports) if application else image.ports
    process = Process(image.role, image, environment, ports, container.started_s, None, application)
    if (loaded := _loaded(cluster, run, container, process)) is None:
        return process
    return process._replace(loaded=loaded, ports=loaded.ports if image.role is Role.DNS else ports)


def reloaded(cluster: Cluster, run: PodRun, container: ContainerRun, process: Process) -> Launch:
    """Once its mounted files have changed. A program that cannot read the new ones keeps the old."""
    if process.role is Role.DNS and not (process.loaded and process.loaded.reloads):
        return Launch(process)
    try:
        loaded = _loaded(cluster, run, container, process)
    except _Refusal as refusal:
        return Launch(
            process,
            (Line(cluster.now_s, f"[ERROR] reload failed, keeping the old configuration: {refusal}"),),
        )
    if loaded == process.loaded:
        return Launch(process)
    if not process.application:
        return Launch(process._replace(loaded=loaded), (Line(cluster.now_s, "[INFO] Reloading complete"),))
    prefix = f"{process.application.component.name}."
    changed = {name for name, _ in process.loaded.items() ^ loaded.items() if name.startswith(prefix)}
    before, now = (
        {name: flags[name].strip() for name in changed if name in flags} for flags in (process.loaded, loaded)
    )
    lines = (
        Line(cluster.now_s, f"INFO feature flag {name} is now {now.get(name, 'unset')[:40]}", True)
        for name in sorted(changed)
        if before.get(name) != now.get(name)
    )
    return Launch(process._replace(loaded=loaded), tuple(lines))


def _as_companion(image: Image, environment: Mapping[str, str], now_s: float) -> Launch:
    process = Process(image.role, image, environment, image.ports, now_s)
    if image.role is Role.TASK:
        return Launch(process._replace(listens_s=math.inf, exit=Exit(now_s + GIVES_UP_S, 0, "Completed")))
    return Launch(process, _greeting(process, now_s))


def _run_script(
    cluster: Cluster, run: PodRun, container: ContainerRun, environment: Mapping[str, str], words: list[str]
) -> Ran:
    if len(words) == 1 and posixpath.basename(words[0]) in ("sh", "bash"):
        # It waits for input, if it can have any.
        return Ran(Output(), math.inf if container.spec.get("stdin") else 0.0)
    return cluster.interpreter(cluster, run, container, environment, words, "")


def _as_script(cluster: Cluster, process: Process, ran: Ran, program: str) -> Process:
    script = process._replace(
        role=Role.SCRIPT, application=None, ports=ran.ports, loops=ran.loops, hog=ran.hog
    )
    if not ran.found:
        missing = (
            f"stat {program}: no such file or directory"
            if "/" in program
            else "executable file not found in $PATH"
        )
        why = f"{_CANNOT_START}: exec: {quoted(program)}: {missing}"
        return script._replace(exit=Exit(cluster.now_s, 128, "StartError", why))
    if ran.loops or ran.lasts_s == math.inf:
        return script
    status = ran.output.status
    return script._replace(
        exit=Exit(cluster.now_s + max(ran.lasts_s, 1.0), status, "Error" if status else "Completed")
    )


def _greeting(process: Process, at_s: float) -> tuple[Line, ...]:
    if process.application:
        return (Line(at_s, Condition.STARTED),)
    listening = f", listening on {', '.join(f':{port}' for port in process.ports)}" if process.ports else ""
    return (Line(at_s, f"{posixpath.basename(process.image.entrypoint)} started{listening}"),)


def _started(
    cluster: Cluster,
    run: PodRun,
    container: ContainerRun,
    process: Process,
    arguments: list[str],
    now_s: float,
) -> Process:
    if process.image.exits:
        raise _Refusal(process.image.exits)
    if process.role is Role.TASK:
        return process._replace(listens_s=math.inf, exit=Exit(now_s + GIVES_UP_S, 0, "Completed"))
    process = process._replace(loaded=_loaded(cluster, run, container, process))
    if application := process.application:
        process = _as_application(cluster, run, container, process, application, arguments, now_s)
    elif process.role is Role.DNS:
        process = process._replace(ports=process.loaded.ports)
    elif process.ports and (port := _port_in(arguments) or int(number(process, "PORT", 0))):
        process = process._replace(ports=(port,))
    others = (
        each.process
        for each in run.containers
        if each is not container and each.process and not each.process.exit
    )
    for port in {port for each in others for port in each.ports}.intersection(process.ports):
        raise _Refusal(f"listen tcp :{port}: bind: address already in use")
    return process


def _loaded(cluster: Cluster, run: PodRun, container: ContainerRun, process: Process) -> Any:
    try:
        if process.role is Role.DNS:
            return read_corefile(files_of(cluster, run, container).get(COREFILE, ""))
        if process.role is Role.WEBHOOK:
            return load_policies(files_of(cluster, run, container))
    except (BadCorefile, BadPolicies) as mistake:
        raise _Refusal(str(mistake)) from None
    return files_in(cluster, run, container, FLAGS) if process.application else None


def _port_in(arguments: list[str]) -> int:
    return next((int(match[1]) for each in arguments if (match := _PORT_FLAG.fullmatch(each))), 0)


def _as_application(
    cluster: Cluster,
    run: PodRun,
    container: ContainerRun,
    process: Process,
    application: Application,
    arguments: list[str],
    now_s: float,
) -> Process:
    service = application.component.spec
    known = [expanded(each, process.environment) for each in application.arguments]
    for each in arguments:
        if each not in known and not _PORT_FLAG.fullmatch(each):
            flag = _UNKNOWN_FLAG.match(each)
            raise _Refusal(f"unknown flag: {flag[0]}" if flag else f"unexpected argument {each[:80]!r}")
    if mistake := mistake_in(application, process.environment) or file_trouble(
        run.pod["spec"], container.spec, application
    ):
        raise _Refusal(mistake)
    for peer in application.peers:
        tried = dial(Network(cluster), run, process, peer) if peer.needed_at_start else None
        if tried and (miss := first_miss(tried.ends)):
            raise _Refusal(f"cannot start without {tried.host}:{tried.port}: {miss.reply}")
    port = _port_in(arguments) or int(number(process, application.port_setting, application.port))
    process = process._replace(ports=(port, *application.other_ports), listens_s=now_s + service.start_s)
    limit = stated(container.spec, "limits").get("memory")
    if limit and amount(limit) / MIB < service.memory_mb * service.memory_used:
        return process._replace(
            listens_s=math.inf, exit=Exit(now_s + max(service.start_s / 3, 1.0), 137, "OOMKilled")
        )
    return process


def file_trouble(pod: Object, container: Object, application: Application) -> str:
    """A store writes to its data, and a JVM to /tmp."""
    runtime = application.component.spec.runtime
    folder = DATA_FOLDERS.get(runtime) or ("/tmp" if runtime == "java" else "")
    if not (folder and application.writes_files):
        return ""
    mount = mount_at(container, folder)
    context = pod.get("securityContext", {}) | container.get("securityContext", {})
    if mount.get("readOnly") if mount else context.get("readOnlyRootFilesystem"):
        return f"cannot write to {folder}: Read-only file system"
    if (
        runtime in DATA_FOLDERS
        and context.get("runAsUser", 0) not in (0, DATA_OWNER)
        and not dig(pod, "securityContext", "fsGroup")
    ):
        return f"cannot open {folder}, which belongs to user {DATA_OWNER}: Permission denied"
    return ""
