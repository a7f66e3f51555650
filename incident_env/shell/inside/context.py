"""Where a command runs, and what has come of it besides its output."""

import math
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from incident_env.catalog.vocabulary import Look
from incident_env.engine.frames import GroupFrame
from incident_env.kube.client import Output
from incident_env.kube.cluster import Cluster
from incident_env.kube.state.machines import Machine
from incident_env.kube.state.runs import ContainerRun, PodRun
from incident_env.kube.state.software import Hog
from incident_env.shell.bash.caller import CALLER
from incident_env.world.system import Component


@dataclass(eq=False)
class Context:
    """In a container it has all three places, on a node only a machine, and in the agent's terminal none."""

    cluster: Cluster
    machine: Machine | None = None
    run: PodRun | None = None
    container: ContainerRun | None = None
    is_own: bool = False  # whether this is the container's own command
    has_jobs: bool = False  # whether the script puts anything in the background
    root: str | None = None  # the folder in which the machine's files are found, if they are
    seen: Mapping[str, str] = field(default_factory=dict)  # those files, as the machine last heard of them
    waited_s: float = 0.0  # for connections that timed out
    launched_s: float | None = None  # how far into the command the image's own program was started
    ports: tuple[int, ...] = ()
    hog: Hog | None = None
    last_words: str = ""  # of a program that did not return

    @property
    def node(self) -> Machine:
        assert self.machine, "the terminal has no tools that need a machine"
        return self.machine

    @property
    def now_unix_s(self) -> float:
        """By the local clock."""
        offset_s = self.machine.clock_offset_s if self.machine else 0.0
        # An assisted task's fault moves the clock in the physics alone.
        if (
            self.run
            and not (offset_s or self.cluster.ingress)
            and (frame := frame_of(self.cluster, self.run))
        ):
            offset_s = frame.clock_offset_s
        return self.cluster.scene.start_unix_s + self.cluster.now_s + offset_s

    def show(self, kind: Look, component: Component) -> None:
        """Say that the command's output amounts to a look."""
        self.cluster.shown[kind, component] = None

    def moment(self, at_s: float) -> datetime:
        """A time of the cluster's, by the local clock."""
        return datetime.fromtimestamp(self.now_unix_s + at_s - self.cluster.now_s, UTC)

    def stay(self, seconds: float = math.inf, saying: str = "") -> Output:
        """A program keeps running. The shell does not tell which of its commands are in the background."""
        if not self.has_jobs:
            self.last_words = saying
            CALLER.get().shell.sleep(seconds)
            self.last_words = ""
        return Output(saying)


Program = Callable[[Context, list[str], str], Output]  # with its arguments and its standard input


def frame_of(cluster: Cluster, run: PodRun) -> GroupFrame | None:
    """How one of a service's pods was in the latest tick."""
    frames = cluster.scene.group_frames(run.component, cluster.scene.tick) if run.component else []
    return next((each for each in frames if each.first_slot == run.slot and each.count), None)


def variable(name: str, usual: str = "") -> str:
    """From the environment of the program that is running."""
    return CALLER.get().environment.get(name) or usual


def steady(below: int, *about: object) -> int:
    """A number that is always the same for the same things."""
    return zlib.crc32(repr(about).encode(errors="replace")) % below
