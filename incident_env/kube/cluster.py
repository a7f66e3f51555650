"""A cluster: its objects, what runs on its machines, and the physics that this drives."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import copy, deepcopy
from typing import Any, NamedTuple, Self

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.engine.state import NONE, TICK_S
from incident_env.kube.api.kinds import POD, Kind
from incident_env.kube.api.objects import Key, Object, dig, key_of
from incident_env.kube.api.times import stamp
from incident_env.kube.client import Output
from incident_env.kube.state.agenda import Agenda
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.needs import needs_of
from incident_env.kube.state.runs import ContainerRun, PodRun, containers_of
from incident_env.kube.state.software import Application, Datastore, Hog, Offset, Repository, Role
from incident_env.kube.state.store import News, Store
from incident_env.kube.state.tracks import TRACKED, Track, Tracks, extended
from incident_env.kube.state.written import Written
from incident_env.world.inputs import Physics, Pull
from incident_env.world.packaging import packaging_of
from incident_env.world.pods import CLUSTER_FOUNDED_S
from incident_env.world.system import Component

SYSTEM = "kube-system"
MAX_NEW_OBJECTS = 3000  # beyond those that a cluster begins with
KEPT_PODS = 2000  # that are gone, and that the monitoring still knows

_REPULSION = "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution"
_VERSIONS_PER_S = 3
_LUCK_BITS = 2**120 - 1
_LETTERS = "bcdfghjklmnpqrstvwxz2456789"  # Kubernetes avoids vowels.


class Ran(NamedTuple):
    """What came of running a command in a container."""

    output: Output
    lasts_s: float = 0.0  # how long it takes, which may be for ever
    loops: bool = False  # It was still going round a loop.
    found: bool = True  # whether there is such a program
    launched: bool = False  # It went on to run the image's own program.
    ports: tuple[int, ...] = ()  # on which it listens
    hog: Hog | None = None


class Disturbance(NamedTuple):
    """Something that has been done to a service's pod or state, other than through its workload."""

    component: Component
    field: Spec | None  # that of the remedy which does the same, if there is one
    slot: int = NONE
    node: str = ""  # which the pod has left, if it was deleted
    routine: bool = False  # Its ReplicaSet no longer wanted it.


# A namespace and a priority class, and whether a pod is best-effort and has a deadline.
_QuotaScope = tuple[str, str, bool, bool]
Stale = int | tuple[int, int]  # a whole service, or only the calls from one to another
Interpreter = Callable[["Cluster", PodRun, ContainerRun, Mapping[str, str], list[str], str], Ran]
HouseRule = Callable[["Cluster", Kind, Object], None]  # It may refuse a client's write.


class _Backdating:
    def __init__(self, cluster: "Cluster", at_s: float, spread: int) -> None:
        self._cluster, self._at_s, self._spread = cluster, at_s, spread

    def __enter__(self) -> None:
        cluster = self._cluster
        self._now_s, self._version = cluster.now_s, cluster.store.version
        cluster.now_s, cluster.store.version = self._at_s, cluster.version_at(self._at_s) + self._spread

    def __exit__(self, *raised: object) -> None:
        cluster = self._cluster
        cluster.now_s = self._now_s
        if cluster.store.version < self._version:
            cluster.store.version = self._version


class Cluster:
    """Every value in its dicts is immutable, but for the runs and the machines. So a copy is cheap."""

    def __init__(self, physics: Physics, interpreter: Interpreter) -> None:
        self.physics, self.interpreter = physics, interpreter
        self.scene, self.site = physics.scene, packaging_of(physics.scene.system)
        self.now_s = self.scene.now_s
        self.store, self.agenda = Store(), Agenda()
        self.most_objects = 2**30
        self.house_rules: tuple[HouseRule, ...] = ()
        self.most_replicas: Callable[[Cluster, Object], int] | None = None  # that an autoscaler may give
        self.settling = False
        self.runs: dict[Key, PodRun] = {}
        self.machines: dict[str, Machine] = {}
        self.control_plane = ""  # the machine that runs it
        self.departed: list[PodRun] = []
        self.disturbances: list[Disturbance] = []  # since the latest tick began
        self.shown: dict[tuple[Look, Component], None] = {}  # by the programs of the latest `exec`
        self.unscheduled: dict[Key, None] = {}
        self.nominees: dict[Key, None] = {}  # those of them for which room may be being made
        self.repelling: dict[Key, None] = {}  # the pods that have an anti-affinity
        self.daemons: dict[tuple[Role, Key], None] = {}  # the platform's programs that are running
        self.addresses: dict[str, tuple[Kind, Key]] = {}  # of pods and Services
        self.tallies: dict[_QuotaScope, Mapping[str, int]] = {}  # of pods, as quotas count them
        self.notes: dict[Hashable, Any] = {}  # what controllers remember
        # Software, by the name of a repository or the index of a service.
        self.registry: dict[str, Repository] = {}
        self.applications: dict[int, Application] = {}
        self.datastores: dict[int, Datastore] = {}
        self.offsets: dict[int, Offset] = {}
        self.ingress: Component | None = None  # the controller, if the system has one in front of it
        self.fronts: Mapping[int, tuple[str, str]] = {}  # the host and the path of each of its calls
        self.written = Written()
        # What the physics has been told, and what it has to be told of again.
        self.seats: dict[int, Mapping[int, Key]] = {}
        self.pulls: dict[Hashable, tuple[Pull, ...]] = {}
        self.pulls_changed = False
        self.stale: dict[Stale, None] = {}
        # What the monitoring has seen: objects, and the threads and the pool of each service's pods.
        self.tracks = Tracks()
        self.sizes: dict[int, Track[tuple[float, float]]] = {}
        self.scraped_tick = self.scene.tick - 1
        self.is_unscraped = True  # whether a node, or anything that a quota counts, may have changed since
        self._serial = 0

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.on(deepcopy(self.physics, memo))

    def on(self, physics: Physics) -> Self:
        """A copy, which drives a copy of its physics."""
        twin = copy(self)
        vars(twin).update(
            {name: value.copy() for name, value in vars(self).items() if type(value) in (dict, list)}
        )
        twin.physics, twin.scene = physics, physics.scene
        twin.store, twin.agenda = self.store.copy(), self.agenda.copy()
        twin.tracks = self.tracks.copy()
        twin.runs = {key: run.copy() for key, run in self.runs.items()}
        twin.machines = {name: machine.copy() for name, machine in self.machines.items()}
        return twin

    @property
    def next_scrape(self) -> int:
        """The first tick whose samples show what happens now."""
        tick = int(self.now_s // TICK_S)
        return (tick if tick < self.scraped_tick else self.scraped_tick) + 1

    def stamp(self, at_s: float | None = None) -> str:
        return stamp(int(self.scene.start_unix_s + (self.now_s if at_s is None else at_s)))

    def luck(self) -> int:
        """120 bits, which differ each time."""
        self._serial += 1
        mixed = (self.scene.key + self._serial * 0x9E3779B97F4A7C15) & 2**64 - 1 | 2**64 + 1
        square = mixed * mixed
        return square * square >> 70 & _LUCK_BITS

    def new_uid(self) -> str:
        text = self.luck().to_bytes(15).hex()
        return f"{text[:8]}-{text[8:12]}-4{text[12:15]}-a{text[15:18]}-{text[18:]}"

    def new_suffix(self) -> str:
        bits = self.luck()
        return "".join([_LETTERS[(bits >> shift) % 27] for shift in (0, 20, 40, 60, 80)])

    def version_at(self, at_s: float) -> int:
        """Versions grow with time, as they do where leases are renewed all day."""
        return int((at_s - CLUSTER_FOUNDED_S) * _VERSIONS_PER_S) + 200

    def next_version(self) -> int:
        store, due = self.store, self.version_at(self.now_s)
        store.version = due if due > store.version else store.version + 1
        return store.version

    def backdated(self, at_s: float) -> "_Backdating":
        """What is stored within has the dates and the versions of an earlier time."""
        return _Backdating(self, at_s, self._serial % 97)

    def put(self, kind: Kind, whole: Object, version: int = 0) -> Object:
        """Store an object that has been admitted."""
        whole = self.store.put(kind, whole, version := version or self.next_version())
        self.is_unscraped = True
        if kind is POD:
            key, spec = key_of(whole), whole["spec"]
            if not (run := self.runs.get(key)):
                run = self.runs[key] = PodRun(
                    key, whole, self.now_s, needs_of(spec), containers_of(spec), spec.get("priority", 0)
                )
                self._tally(run, 1)
            run.pod, run.node, run.version, run.shown = whole, spec.get("nodeName", ""), version, None
            self._place(run)
            run.note(self.next_scrape)
        elif kind in TRACKED:
            self.tracks.note(kind, key_of(whole), self.next_scrape, whole)
        return whole

    def set_status(self, kind: Kind, whole: Object, status: Object) -> Object:
        if status == whole.get("status"):
            return whole
        whole = self.store.put(kind, whole | {"status": status}, self.next_version(), status_only=True)
        if kind in TRACKED:
            self.tracks.note(kind, key_of(whole), self.next_scrape, whole)
        return whole

    def remove(self, kind: Kind, last: Object) -> None:
        key = key_of(last)
        metadata = last["metadata"] | {"resourceVersion": str(self.next_version())}
        self.store.remove(kind, key, last | {"metadata": metadata})
        self.is_unscraped = True
        if kind is POD:
            run = self.runs.pop(key)
            if not run.is_over:
                self.release(run)
            run.gone_s, run.track = self.now_s, extended(run.track, self.next_scrape, None)
            self.departed.append(run)
            del self.departed[:-KEPT_PODS]
        elif kind in TRACKED:
            self.tracks.note(kind, key, self.next_scrape, None)

    def release(self, run: PodRun) -> None:
        """A pod that is over or gone no longer counts against its node or a quota."""
        self._tally(run, -1)
        self.unscheduled.pop(run.key, None)
        self.nominees.pop(run.key, None)
        self.repelling.pop(run.key, None)
        if self.addresses.get(run.address) == (POD, run.key):
            del self.addresses[run.address]
        if machine := self.machines.get(run.node):
            machine.release(run.key, run.needs.requests)

    def touch(self, run: PodRun) -> None:
        """A pod's status has changed. Controllers hear of that if it is in something that they count."""
        run.version, run.shown = self.next_version(), None
        run.note(self.next_scrape)
        before, run.announced = run.announced, (run.phase, run.ready)
        if before != run.announced or run.pod["spec"]["restartPolicy"] == "OnFailure":
            self.announce(run)

    def announce(self, run: PodRun) -> None:
        self.store.news.append(News(POD, run.pod, run.pod, True))

    def runs_of(self, pods: list[Object]) -> list[PodRun]:
        return [self.runs[key_of(pod)] for pod in pods]

    def seated(self, component: Component) -> list[PodRun]:
        """The pods that hold a service's seats."""
        return [self.runs[key] for key in self.seats.get(component.index, {}).values()]

    def running(self, role: Role) -> Iterator[PodRun]:
        """The pods in which one of the platform's programs is running."""
        return (self.runs[key] for own, key in self.daemons if own is role)

    def is_running_on(self, machine: Machine, role: Role) -> bool:
        return any((role, key) in self.daemons for key in machine.pods)

    def set_pulls(self, source: Hashable, pulls: tuple[Pull, ...]) -> None:
        if pulls != self.pulls.get(source, ()):
            self.pulls[source], self.pulls_changed = pulls, True
            if not pulls:
                del self.pulls[source]

    def set_sizes(self, service: int, threads: float, pool: float) -> None:
        track = self.sizes.get(service, ())
        if not track or track[-1][1] != (threads, pool):
            self.sizes[service] = extended(track, self.next_scrape, (threads, pool))
        self.physics.set_sizes(service, threads, pool)

    def unsettle(self) -> None:
        """Something has changed that any connection may depend on."""
        self.stale = dict.fromkeys(self.applications)

    def _place(self, run: PodRun) -> None:
        if not run.node:
            self.unscheduled[run.key] = None
        elif run.scheduled_s is None:
            run.scheduled_s = self.now_s
            self.unscheduled.pop(run.key, None)
            self.nominees.pop(run.key, None)
            if machine := self.machines.get(run.node):
                machine.hold(run.key, run.needs.requests)
            if "affinity" in run.pod["spec"] and dig(run.pod["spec"], *_REPULSION):
                self.repelling[run.key] = None

    def _tally(self, run: PodRun, sign: int) -> None:
        spec, needs = run.pod["spec"], run.needs
        bounded = "activeDeadlineSeconds" in spec
        sort = run.key[0], spec.get("priorityClassName", ""), needs.quality == "BestEffort", bounded
        tally = dict(self.tallies.get(sort, ()))
        for name, size in needs.cost.items():
            tally[name] = tally.get(name, 0) + size * sign
        self.tallies[sort], self.is_unscraped = tally, True
