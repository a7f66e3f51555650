"""`kubectl logs`."""

import math

from incident_env.kube.api.kinds import POD
from incident_env.kube.api.objects import Object, key_of, name_of
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.api.times import unix_s
from incident_env.kube.client import LogOptions
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.pods import container_names, container_of, pods_of
from incident_env.shell.kubectl.targets import one_target

LOGS_FLAGS = (
    "selector/l= container/c= tail= since= since-time= previous/p timestamps follow/f prefix all-containers "
    "all-pods limit-bytes= max-log-requests= ignore-errors pod-running-timeout="
)
SELECTOR_TAIL = 10


def logs(run: Invocation) -> None:
    if bool(run.words) == bool(run.text("selector")) or len(run.words) > 2:
        raise Failure("expected 'logs [-f] [-p] (POD | TYPE/NAME) [-c CONTAINER]', or else a selector (-l)")
    container = run.words[1] if len(run.words) > 1 else run.text("container")
    if container and run.on("all-containers"):
        raise Failure(f"--all-containers=true should not be specified with container name {container}")
    tail = run.number("tail", -1 if run.words else SELECTOR_TAIL)
    if (limit := run.number("limit-bytes", 0)) < 0:
        raise Failure("--limit-bytes must be greater than 0")
    options = LogOptions("", run.on("previous"), tail, _since_s(run), run.on("timestamps"), limit or None)
    if not (pods := _logged_pods(run)):
        run.found_nothing()
    for pod in pods:
        for name in container_names(pod) if run.on("all-containers") else [container_of(run, pod, container)]:
            _print(run, pod, options._replace(container=name))


def _print(run: Invocation, pod: Object, options: LogOptions) -> None:
    try:
        text = run.client.log(*key_of(pod), options)
    except ApiError as error:
        if not run.on("ignore-errors"):
            raise
        return run.say(f"error: {error}")
    if run.on("prefix") or run.on("all-pods"):
        prefix = f"[pod/{name_of(pod)}/{options.container}] "
        text = "".join(prefix + line for line in text.splitlines(keepends=True))
    return run.write(text)


def _since_s(run: Invocation) -> float:
    if not (stamp := run.text("since-time")):
        return run.duration_s("since") or math.inf
    if run.text("since"):
        raise Failure("at most one of `sinceTime` or `sinceSeconds` may be specified")
    try:
        return run.client.now_unix_s - unix_s(stamp)
    except (ValueError, OverflowError):
        raise Failure(f'parsing time {quoted(stamp)} as "2006-01-02T15:04:05Z07:00": cannot parse') from None


def _logged_pods(run: Invocation) -> list[Object]:
    if not run.words:
        return run.client.select(POD, run.namespace, run.text("selector"))
    try:
        target = one_target(run, run.words[0])
    except ApiError as error:
        if error.reason != "NotFound":
            raise
        raise Failure(f"error from server (NotFound): {error} in namespace {quoted(run.namespace)}") from None
    pods = pods_of(run, target)
    if run.on("all-pods"):
        return sorted(pods, key=name_of)
    if len(pods) > 1:
        run.warn(f"Found {len(pods)} pods, using pod/{name_of(pods[0])}")
    return pods[:1]
