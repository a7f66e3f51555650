"""`kubectl exec`, `run` and `debug`: programs inside pods."""

import zlib

from incident_env.kube.api.documents import read_document
from incident_env.kube.api.kinds import NODE, POD
from incident_env.kube.api.objects import Object, dig, key_of, name_of
from incident_env.kube.api.patches import patched
from incident_env.kube.api.status import quoted
from incident_env.kube.client import LogOptions
from incident_env.kube.printing.pods import FINISHED
from incident_env.shell.flags import AFTER_DASHES
from incident_env.shell.kubectl.creation.drafts import assignments, draft_of, submit
from incident_env.shell.kubectl.invocation import TIMED_OUT, Failure, Invocation
from incident_env.shell.kubectl.pods import container_of, pods_of
from incident_env.shell.kubectl.targets import Target, one_target

_TERMINAL = "stdin/i tty/t quiet/q pod-running-timeout="
EXEC_FLAGS = f"{_TERMINAL} container/c="
RUN_FLAGS = (
    f"{_TERMINAL} image= image-pull-policy= env= port= labels/l= annotations= restart= command rm attach "
    "privileged overrides= override-type= timeout="
)
DEBUG_FLAGS = f"{EXEC_FLAGS} image= image-pull-policy= env= profile= attach target= copy-to="

_START_S = 60.0
_NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_SECURITY: dict[str, Object] = {
    "legacy": {},
    "general": {},
    "sysadmin": {"securityContext": {"privileged": True}},
    "netadmin": {"securityContext": {"capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}}},
}


def execute(run: Invocation) -> None:
    if len(run.words) > 1:
        raise Failure("exec [POD] [COMMAND] is not supported anymore. Use exec [POD] -- [COMMAND] instead")
    if not run.words:
        raise Failure("pod, type/name or --filename must be specified")
    if not (command := run.every(AFTER_DASHES.name)):
        raise Failure("you must specify at least one command for the container")
    pod = pods_of(run, one_target(run, run.words[0]))[0]
    if (phase := dig(pod, "status", "phase")) in FINISHED:
        raise Failure(f"cannot exec into a container in a completed pod; current phase is {phase}")
    _run_in(run, pod, run.text("container"), command)


def _run_in(run: Invocation, pod: Object, name: str, command: list[str]) -> None:
    stdin = run.stdin if run.on("stdin") else ""
    if not stdin and len(command) == 1 and command[0].rpartition("/")[2] in ("sh", "bash", "ash"):
        raise Failure("there is no terminal here: give the shell a command, as in `-- sh -c '...'`")
    output = run.client.execute(*key_of(pod), container_of(run, pod, name), command, stdin)
    run.write(output.stdout)
    run.stderr.append(output.stderr)
    if output.status:
        run.warn(f"command terminated with exit code {output.status}")
    run.status = output.status


def _is_attached(run: Invocation) -> bool:
    return run.on("attach", usual=run.on("stdin"))


def _container(run: Invocation, name: str, words_field: str, words: list[str]) -> Object:
    if run.on("tty") and not run.on("stdin"):
        raise Failure("-i/--stdin is required for containers with -t/--tty=true")
    if run.on("stdin") and run.stdin:
        raise Failure("a new pod cannot be given standard input: put its command after --, or use `exec -i`")
    variables = [{"name": key, "value": value} for key, value in assignments(run.every("env"), "env").items()]
    optional = {
        words_field: words,
        "env": variables,
        "imagePullPolicy": run.text("image-pull-policy"),
        "stdin": run.on("stdin"),
        "tty": run.on("tty"),
    }
    container = {"name": name, "image": run.required("image"), "resources": {}}
    return container | {field: value for field, value in optional.items() if value}


def run_pod(run: Invocation) -> None:
    if not run.words:
        raise Failure("NAME is required for run")
    if run.on("rm") and not _is_attached(run):
        raise Failure("--rm should only be used for attached containers")
    if _is_attached(run) and run.on("dry-run"):
        raise Failure(
            "--dry-run can't be used with attached containers options (--attach, --stdin, or --tty)"
        )
    if not _is_attached(run):
        return submit(run, POD, _pod(run))
    pod = run.client.create(POD, run.namespace, _pod(run))
    try:
        with run.going_on():
            _attach(run, pod)
    finally:
        if run.on("rm"):
            run.client.delete(POD, *key_of(pod))
            run.write(
                f"pod {quoted(name_of(pod))} deleted from {run.namespace} namespace\n" * (not run.on("quiet"))
            )
    return None


def _pod(run: Invocation) -> Object:
    name, *words = run.words + run.every(AFTER_DASHES.name)
    container = _container(run, name, "command" if run.on("command") else "args", words)
    container |= {"stdinOnce": True} if run.on("stdin") else {}
    container |= {"ports": [{"containerPort": run.number("port")}]} if run.text("port") else {}
    container |= _SECURITY["sysadmin"] if run.on("privileged") else {}
    if (restart := run.text("restart", "Always")) not in ("Always", "OnFailure", "Never"):
        raise Failure(f"invalid restart policy: {restart}")
    pod = draft_of(
        run,
        POD,
        name,
        {
            "spec": {"containers": [container], "dnsPolicy": "ClusterFirst", "restartPolicy": restart},
            "status": {},
        },
        labels=assignments(run.listed("labels"), "label") or {"run": name},
        annotations=assignments(run.every("annotations"), "annotation"),
    )
    if run.text("overrides"):
        pod = patched(POD, pod, read_document(run.text("overrides")), run.text("override-type", "merge"))
    if not isinstance(pod, dict):
        raise Failure("--overrides does not leave an object")
    return pod


def _attach(run: Invocation, pod: Object) -> None:
    """Wait for its program to end, and print what it wrote."""
    container, seen = pod["spec"]["containers"][0]["name"], [pod]

    def status() -> Object:
        statuses = dig(seen[0], "status", "containerStatuses", default=())
        return next((each for each in statuses if each["name"] == container), {})

    def ending() -> Object:
        return dig(status(), "state", "terminated") or dig(status(), "lastState", "terminated") or {}

    def has_ended() -> bool:
        seen[0] = run.client.get(POD, *key_of(pod))
        return bool(ending()) or dig(seen[0], "status", "phase") in FINISHED

    def has_started() -> bool:
        return has_ended() or "running" in status().get("state", ())

    if not run.waits_until(has_started, run.duration_s("pod-running-timeout") or _START_S):
        raise Failure(TIMED_OUT)
    run.waits_until(has_ended)
    is_again = bool(ending()) and "running" in status()["state"]
    run.write(run.client.log(*key_of(pod), LogOptions(container, previous=is_again)))
    if code := ending().get("exitCode", 0):
        run.warn(f"pod {'/'.join(key_of(pod))} terminated ({ending().get('reason', 'Error')})")
        run.status = code


def debug(run: Invocation) -> None:
    if not run.words:
        raise Failure("NAME or filename is required for debug")
    if (target := one_target(run, run.words[0])).kind is not NODE:
        return _debug_pod(run, target)
    if (profile := run.text("profile", "legacy")) not in _SECURITY:
        raise Failure(f"the profile must be one of {', '.join(_SECURITY)}")
    words = run.words[1:] + run.every(AFTER_DASHES.name)
    container = _container(run, run.text("container", "debugger"), "command", words) | _SECURITY[profile]
    spec: Object = {
        "nodeName": target.name,
        "restartPolicy": "Never",
        "tolerations": [{"operator": "Exists"}],
    }
    spec |= {"containers": [container], "hostIPC": True, "hostNetwork": True, "hostPID": True}
    if profile != "netadmin":
        container["volumeMounts"] = [{"name": "host-root", "mountPath": "/host"}]
        spec["volumes"] = [{"name": "host-root", "hostPath": {"path": "/"}}]
    bits = zlib.crc32(f"{run.client.version} {run.client.now_unix_s}".encode())  # so that a replay is exact
    suffix = "".join(
        _NAME_LETTERS[bits // len(_NAME_LETTERS) ** place % len(_NAME_LETTERS)] for place in range(5)
    )
    name, labels = f"node-debugger-{target.name}-{suffix}", {"app.kubernetes.io/managed-by": "kubectl-debug"}
    if not run.on("quiet"):
        run.say(f"Creating debugging pod {name} with container {container['name']} on node {target.name}.")
    pod = run.client.create(POD, run.namespace, draft_of(run, POD, name, {"spec": spec}, labels=labels))
    return _attach(run, pod) if _is_attached(run) else None


def _debug_pod(run: Invocation, target: Target) -> None:
    """Every container has all the tools, so the command runs in the pod's own, and none is added."""
    command = run.words[1:] + run.every(AFTER_DASHES.name)
    if target.kind is not POD or run.text("copy-to") or not (command and _is_attached(run)):
        raise Failure("only a node can be debugged, or a pod with -i and a command, and with no --copy-to")
    run.required("image")
    _run_in(run, pods_of(run, target)[0], run.text("target"), command)
