"""`kubectl logs`."""

import math
from operator import itemgetter

from incident_env.backends.kubernetes.logs import LogOptions, pod_log
from incident_env.kube import reading
from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.kind import Item
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.plain import SERVICES
from incident_env.kube.kinds.pods import PODS, container_name
from incident_env.kube.kinds.replica_sets import REPLICA_SETS
from incident_env.kube.times import moment_s
from incident_env.kube.visit import MAX_LOGGED_SERVICES
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import asked_for

LOGS_FLAGS = (
    "selector/l= container/c= tail= since= since-time= previous/p timestamps follow/f prefix all-containers "
    "all-pods limit-bytes= max-log-requests= ignore-errors"
)
SELECTOR_TAIL = 10


def logs(run: Invocation) -> None:
    if bool(run.words) == bool(run.text("selector")) or len(run.words) > 2:
        raise Failure("expected 'logs [-f] [-p] (POD | TYPE/NAME) [-c CONTAINER]', or else a selector (-l)")
    container = run.words[1] if len(run.words) > 1 else run.text("container")
    tail = run.number("tail", -1 if run.words else SELECTOR_TAIL)
    if (limit := run.number("limit-bytes", 0)) < 0:
        raise Failure("--limit-bytes must be greater than 0")
    options = LogOptions(
        container, run.on("previous"), tail, _since_s(run), run.on("timestamps"), limit or None
    )
    pods = _logged_pods(run)
    if len(run.visit.logged | {pod.source.pod.component.index for pod in pods}) > MAX_LOGGED_SERVICES:
        raise Failure(f"one command may read the logs of at most {MAX_LOGGED_SERVICES} deployments")
    for pod in pods:
        name = container_name(run.visit, pod.source.pod)
        if container not in ("", name):
            raise Failure(f"container {container} is not valid for pod {pod.name}")
        prefix = f"[pod/{pod.name}/{name}] " if run.on("prefix") or run.on("all-pods") else ""
        run.write(
            "".join(prefix + line for line in pod_log(run.visit, pod, options).splitlines(keepends=True))
        )
    if not pods:
        run.found_nothing()


def _since_s(run: Invocation) -> float:
    if not (stamp := run.text("since-time")):
        return run.duration_s("since") or math.inf
    if run.text("since"):
        raise Failure("at most one of `sinceTime` or `sinceSeconds` may be specified")
    try:
        return run.visit.now_s - moment_s(run.visit.scene, stamp)
    except (ValueError, OverflowError):
        raise Failure(f'parsing time {quoted(stamp)} as "2006-01-02T15:04:05Z07:00": cannot parse') from None


def _logged_pods(run: Invocation) -> list[Item]:
    if not run.words:
        return reading.select(run.visit, PODS, run.namespace, run.text("selector"))
    words = run.words[:1] if "/" in run.words[0] else ["pods", run.words[0]]
    kind, namespace, name = asked_for(run, words)[0]
    try:
        item = reading.get(run.visit, kind, namespace, name)
    except ApiError as error:
        raise Failure(
            f"error from server ({error.reason}): {error} in namespace {quoted(namespace)}"
        ) from None
    if kind is PODS:
        return [item]
    if kind not in (DEPLOYMENTS, REPLICA_SETS, SERVICES) or not item.component:
        raise Failure(f"cannot get the logs from {kind.name}: selector for {kind.name} not implemented")
    pods = sorted(PODS.items(run.visit, [item.component]), key=itemgetter(1))
    if not (pods := [pod for pod in pods if kind is not REPLICA_SETS or pod.name.startswith(name)]):
        raise Failure("timed out waiting for the condition")
    if run.on("all-pods"):
        return pods
    chosen = min(pods, key=_preference)
    if len(pods) > 1:
        run.warn(f"Found {len(pods)} pods, using pod/{chosen.name}")
    return [chosen]


def _preference(pod: Item) -> tuple[bool, bool, int, float]:
    return pod.source.is_pending, not pod.source.ready, -pod.source.restarts, pod.created_s
