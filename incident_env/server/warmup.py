"""Compiling the kernels in the background, so that the server can say that it is starting."""

import asyncio
import functools
import logging
import threading
from concurrent.futures import Future

from incident_env.catalog.actions import ACTION_TYPES, SHELL
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

_log = logging.getLogger(__name__)


class Warmup:
    def __init__(self) -> None:
        self._over: Future[None] = Future()
        self.failed = False

    @property
    def over(self) -> bool:
        return self._over.done()

    def start(self) -> None:
        if not (self._over.running() or self.over):
            self._over.set_running_or_notify_cancel()  # from here on, a waiter that gives up cannot cancel it
            # A daemon, so that Ctrl-C does not wait for the compiler.
            threading.Thread(target=self._run, name="warmup", daemon=True).start()

    async def wait(self) -> None:
        if not self.over:
            self.start()  # an app that is mounted in another is never told that the server has started
            await asyncio.wrap_future(self._over)

    def _run(self) -> None:
        try:
            warm_up()
        except Exception:
            _log.exception("the simulator failed to start")
            self.failed = True
        finally:
            self._over.set_result(None)


@functools.cache
def warm_up_shell() -> None:
    """A command's looks, changes, waits and queries have kernels of their own."""
    episode = Episode(Arguments(interface="shell"), seed=0)
    for command in (
        "kubectl get pods -A; kubectl -n shop rollout restart deployment/auth-service; sleep 1",
        "kubectl -n shop logs deployment/auth-service --since=10m; kubectl -n shop top pods",
        "kubectl -n shop delete pod --selector app=order-service",
        """curl -G $PROMETHEUS_URL/api/v1/query --data-urlencode 'query=count({job=~".+"})'""",
        """curl -G $LOKI_URL/loki/api/v1/query_range --data-urlencode 'query={app=~".+"} |~ "error"'""",
        "curl $JAEGER_URL/api/traces?service=auth-service; curl $ALERTMANAGER_URL/api/v2/alerts",
    ):
        episode.step({"action_type": SHELL, "command": command})
    episode.step({"action_type": "declare_rca", "target": "none"})


def warm_up() -> None:
    """Take every kind of action, so that no kernel is left to compile on the event loop."""
    actions = [
        {"action_type": name, "target": target}
        for target in ("postgres-db", "order-service")
        for name in ACTION_TYPES
        if name != "declare_rca"
    ]
    episode = Episode(Arguments(task_id="easy", max_steps=len(actions)), seed=0)
    for action in actions:
        episode.step(action)
    episode.record("warmup")
    canary = Episode(Arguments(task_id="task_canary_poison"), seed=0)
    canary.step({"action_type": "check_metrics", "target": "order-service"})  # It tells versions apart.
    warm_up_shell()
    # Drawing these needs kernels of its own.
    Episode(Arguments(task_id="postmortem", faults=("thread_limit",)), seed=0)
    for seed in range(12):
        Episode(Arguments(task_id="cicd"), seed)
