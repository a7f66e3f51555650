"""The real control plane, watched from outside, with a stand-in for its kubelets."""

import json
import re
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from itertools import count

import httpx

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import dig, name_of
from tests.integration.control_plane import control_plane, path_of
from tests.integration.oracle.outlines import KINDS
from tests.integration.oracle.pools import CORES, PRIORITIES, nodes_of
from tests.integration.oracle.steps import SHARED, Sender
from tests.integration.real_client import RealClient
from tests.kube.manifests import MISSING

GLANCE_S = 0.05
LONGEST_BUSY_S = 300

_WORK = re.compile(
    r"^(?:workqueue_depth|workqueue_unfinished_work_seconds)\{.*\} (\S+)$"
    r'|^scheduler_pending_pods\{queue="(?:active|backoff)"\} (\S+)$',
    re.MULTILINE,
)
_API_FLAGS = (
    "--disable-admission-plugins=TaintNodesByCondition",
    "--enable-priority-and-fairness=false",
    "--enable-aggregator-routing",  # A webhook's Service that has no endpoints is then never dialled.
)
_HASTENED = "example.com/retry"
_RETRIED = (kinds.REPLICA_SET, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB)


@contextmanager
def real_plane():
    flags = ("--pvclaimbinder-sync-period=10s",)
    with control_plane(qps=2000, api_flags=_API_FLAGS, controller_flags=flags, metrics=True) as client:
        yield RealPlane(client)


class RealPlane:
    def __init__(self, client):
        self._raw, self.client = client, RealClient(client.http)
        self._objects, self._lock = defaultdict(dict), threading.Lock()
        self._changes, self._serial = 0, count(1)
        self.changed_s = defaultdict(float)  # of each namespace
        for kind in KINDS:
            threading.Thread(target=self._watch, args=(kind,), daemon=True).start()
        Sender(self.client, "", "").send([("create", each) for each in PRIORITIES])
        self.add_pool(SHARED)

    def add_pool(self, pool):
        room = {"cpu": "1000" if pool == SHARED else str(CORES), "memory": "1Ti", "pods": "5000"}
        status = {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
        for node in nodes_of(pool):
            self.client.create(kinds.NODE, "", node | {"status": status})

    def objects(self, namespace):
        with self._lock:
            return [(kind, whole) for (kind, _), whole in self._objects[namespace].items()]

    def await_rest(self):
        """Until no controller has work, the scheduler has none, and no object changes while they say so."""
        deadline_s = time.monotonic() + LONGEST_BUSY_S
        while time.monotonic() < deadline_s:
            before = self._changes
            time.sleep(GLANCE_S)
            is_idle = self._changes == before and all(map(self._is_idle, self._raw.metrics))
            if is_idle and self._changes == before:
                return
        raise TimeoutError(f"The control plane was still busy after {LONGEST_BUSY_S} s.")

    def play_kubelet(self, namespace):
        """Take each pod one step on. Gives whether any had a step to take."""
        acted = False
        for kind, pod in self.objects(namespace):
            if kind is not kinds.POD or "nodeName" not in pod["spec"]:
                continue
            key, metadata = (kinds.POD, namespace, name_of(pod)), pod["metadata"]
            if metadata.get("deletionGracePeriodSeconds"):
                if dig(metadata, "finalizers"):  # Otherwise nobody would see this.
                    self._raw.patch(*key, {"status": _status("Failed", ready=False)}, subresource="status")
                options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
                self._raw.http.request("DELETE", path_of(*key), json=options)
            elif "podIP" not in pod["status"] and "deletionTimestamp" not in metadata:
                serial = next(self._serial)
                status = _first_status(pod) | {"podIP": f"10.128.{serial // 250}.{serial % 250 + 1}"}
                self._raw.patch(*key, {"status": status}, subresource="status")
            else:
                continue
            acted = True
        return acted

    def hasten_retries(self, namespace):
        """A controller that was refused backs off for up to 17 minutes, unless its object changes."""
        objects = self.objects(namespace)
        refused = {
            each["involvedObject"].get("uid") for _, each in objects if each.get("reason") == "FailedCreate"
        }
        for kind, whole in objects:
            if kind in _RETRIED and whole["metadata"]["uid"] in refused:
                change = {"metadata": {"annotations": {_HASTENED: str(next(self._serial))}}}
                self._raw.patch(kind, namespace, name_of(whole), change)

    def _is_idle(self, url):
        with suppress(httpx.TransportError):  # It has not begun to listen.
            said = self._raw.http.get(url, headers={"Authorization": "", "Accept-Encoding": "identity"})
            figures = _WORK.findall(said.raise_for_status().text)
            return bool(figures) and not any(float(queued or waiting) for queued, waiting in figures)
        return False

    def _watch(self, kind):
        query = {"watch": 1, "resourceVersion": 0, "timeoutSeconds": 86_400}
        with (
            suppress(httpx.TransportError),  # The control plane has been stopped.
            self._raw.http.stream("GET", path_of(kind), params=query, timeout=None) as stream,
        ):
            for line in stream.iter_lines():
                news = json.loads(line)
                self._note(kind, news["type"], news["object"])

    def _note(self, kind, change, whole):
        name = name_of(whole)
        namespace = whole["metadata"].get("namespace") or name.partition("-")[0]
        with self._lock:
            old = self._objects[namespace].pop((kind, name), None)
            if change != "DELETED":
                self._objects[namespace][kind, name] = whole
            if kind is kinds.EVENT and change == "MODIFIED":  # A retry, which may go on for ever.
                return
            self._changes += 1
            if not old or _hastened(old) == _hastened(whole):
                self.changed_s[namespace] = time.monotonic()


def _hastened(whole):
    return dig(whole, "metadata", "annotations", _HASTENED)


def _status(phase, *, ready):
    return {
        "phase": phase,
        "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": _now()}],
    }


def _now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def _first_status(pod):
    """What comes of the few containers that the sequences use."""
    main = pod["spec"]["containers"][0]
    if main["image"] == MISSING:
        return _status("Pending", ready=False)
    if phase := {"true": "Succeeded", "false": "Failed"}.get(main.get("command", [""])[0]):
        return _status(phase, ready=False)
    return _status("Running", ready=dig(main, "readinessProbe", "tcpSocket", "port", default=80) == 80)
