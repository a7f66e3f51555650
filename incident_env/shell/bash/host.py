"""What a shell is given by whoever starts it, and how much work it may do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from incident_env.kube.client import Output

Tool = Callable[[list[str], str], Output]  # with its arguments and its standard input

STOPPED, TIMED_OUT, NOT_FOUND = 2, 124, 127
MAX_DEPTH = 8  # of shells that are started by the programs of other shells, and so of one command's workers
MAX_CPU_S = 3.0  # of workers, for one command. A typical command needs a thousandth of it.
MAX_WORK = 30_000_000  # characters that grep, sed, awk, jq and the like read for one command
LINE_WORK = 50  # A line costs about as much time as this many characters.


class Stopped(Exception):
    """Ends the whole command, and says why."""


class OutOfWork(Stopped):
    """The command was still going when one of its counts ran out."""


class OutOfTime(OutOfWork):
    """How far it got differs from run to run, so neither its output nor its files are kept."""

    def __str__(self) -> str:
        return "the command took too much time or memory, and its output and files were dropped"


class TooDeep(Stopped):
    def __str__(self) -> str:
        return f"shells may be nested {MAX_DEPTH} deep"


class Asleep(Stopped):
    """For ever."""


class Ending(NamedTuple):
    output: Output
    stopped: Stopped | None = None
    whole: bool = True  # The library keeps only the first 256 kB of each stream.

    def explained(self) -> Output:
        if self.stopped is None:
            return self.output
        stdout, stderr, _ = self.output
        return Output(stdout, f"{stderr}bash: {self.stopped}; the rest was not run\n", STOPPED)


@dataclass
class Budget:
    """A shell shares its budget with the shells that it starts."""

    most_calls: int
    most_commands: int
    calls: int = 0
    work: int = 0
    cpu_left_s: float = field(default_factory=lambda: MAX_CPU_S)

    def become(self, other: "Budget") -> None:
        """Take over the counts of a copy that another process has spent from."""
        self.calls, self.work, self.cpu_left_s = other.calls, other.work, other.cpu_left_s

    def count_call(self) -> None:
        self.calls += 1
        if self.calls > self.most_calls:
            raise OutOfWork(f"a command may call kubectl, curl and sleep {self.most_calls} times")

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise OutOfWork("the command has run too many filters, or given them too much text")

    def spend_on(self, text: str) -> None:
        self.spend(len(text) + LINE_WORK * text.count("\n"))


@dataclass(frozen=True)
class Host:
    name: str
    user: str
    tools: Mapping[str, Tool]
    now_unix_s: Callable[[], float]
    sleep: Callable[[float], None]
    budget: Budget
    follows_files: bool = False  # whether `tail -f` sleeps for ever
