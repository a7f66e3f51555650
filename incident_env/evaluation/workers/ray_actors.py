"""Workers as actors on a Ray cluster. The nodes need incident-env; the user's own files are sent to them."""

import logging
import shutil
import socket
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from incident_env.catalog.loader import files_under
from incident_env.errors import InputError
from incident_env.evaluation.runs import Run
from incident_env.evaluation.sources import own_files
from incident_env.evaluation.workers.worker import Assignment, Died, News, Order, Tell, Worker
from incident_env.evaluation.workers.worker_pool import Placement

try:
    import ray
except ImportError:
    raise InputError(
        "--ray needs Ray: install incident-env with its extra, as pip install '.[ray]'"
    ) from None

_CATALOG_COPY = Path("incident-env-catalog")  # a name that no module can have
_CONNECT_TIMEOUT_S = 10
_MAX_CAUSE_CHARS = 300


def check_address(address: str) -> None:
    """Ray itself would try a dead address for minutes, and start a cluster of its own for `local`."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port and parts.netloc == address and "@" not in address):
        raise InputError("--ray takes auto or the head node's HOST:PORT, and is run on a node of the cluster")
    try:
        socket.create_connection((host, port), _CONNECT_TIMEOUT_S).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot reach Ray at {address}: {error}") from None


@contextmanager
def on_ray(run: Run, address: str, workers: int | None) -> Iterator[Placement]:
    """Each worker takes one CPU, and by default there is one for each that the cluster has."""
    try:
        _connect(run, address)
        cpus = int(ray.cluster_resources().get("CPU", 0))
        if not (workers or cpus):
            raise InputError("the Ray cluster has no CPUs yet: say with --workers how many to wait for")
        yield Placement(_ActorLink, workers or cpus)
    finally:
        ray.shutdown()


def _connect(run: Run, address: str) -> None:
    """No variable of our environment is passed on: Ray would write it, keys and all, in its logs."""
    files = own_files(run.agent.name.partition(":")[0]) if ":" in run.agent.name else {}
    if run.arguments.catalog:
        for _, path in files_under(run.arguments.catalog.expanduser()):
            files[_CATALOG_COPY / path.parent.name / path.name] = path
    with tempfile.TemporaryDirectory() as parcel:
        for name, path in files.items():
            (parcel / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, parcel / name)
        try:
            ray.init(
                address, runtime_env={"working_dir": parcel} if files else {}, logging_level=logging.ERROR
            )
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(f"cannot join the Ray cluster at {address}: {_cause(error)}") from None


class _Actor:
    """A worker whose news is fetched. One of its two threads waits in `news` while the other takes orders."""

    def start(self, assignment: Assignment) -> None:
        self._news: SimpleQueue[News] = SimpleQueue()
        self._worker = Worker(assignment, self._news.put)
        self._worker.start_elsewhere()

    def send(self, orders: Sequence[Order]) -> None:
        self._worker.send(orders)

    def news(self) -> list[News]:
        return [self._news.get(), *(self._news.get() for _ in range(self._news.qsize()))]


_RemoteActor: Any = ray.remote(num_cpus=1, max_concurrency=2, scheduling_strategy="SPREAD")(_Actor)


class _ActorLink:
    def __init__(self, assignment: Assignment, tell: Tell) -> None:
        self._assignment = assignment._replace(
            catalog_copy=assignment.run.arguments.catalog and _CATALOG_COPY
        )
        self._tell = tell
        self._actor = _RemoteActor.remote()
        self._stopped = False
        self._calling = threading.Lock()  # a call after `ray.shutdown` would start a cluster of its own

    def start(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, orders: Sequence[Order]) -> None:
        if sent := self._call("send", orders):
            sent.future().add_done_callback(self._stop_unless_delivered)

    def stop(self) -> None:
        with self._calling:
            if not self._stopped:
                self._stopped = True
                ray.kill(self._actor)

    def _stop_unless_delivered(self, sent: Future[None]) -> None:
        """Or it would be waited on for ever. This runs on a thread of Ray's, which must not call Ray."""
        if sent.exception():
            threading.Thread(target=self.stop, daemon=True).start()

    def _call(self, method: str, *arguments: object) -> Any:
        with self._calling:
            return None if self._stopped else getattr(self._actor, method).remote(*arguments)

    def _listen(self) -> None:
        cause = "orders did not reach it"
        try:
            if started := self._call("start", self._assignment):
                started.future().result()
            while asked := self._call("news"):
                for news in asked.future().result():
                    self._tell(news)
        except Exception as error:
            cause = _cause(error)
        self._tell(Died(cause))


def _cause(error: Exception) -> str:
    """Ray's messages run to many lines. The last says most."""
    return (str(error).strip() or repr(error)).splitlines()[-1].strip()[:_MAX_CAUSE_CHARS]
