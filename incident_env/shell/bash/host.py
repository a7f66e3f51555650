"""What a shell is given by whoever starts it, and how much work it may do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from incident_env.kube.client import Output

Tool = Callable[[list[str], str], Output]  # with its arguments and its standard input

MAX_WORK = 30_000_000  # characters that grep, sed, awk, jq and the like read for one command
LINE_WORK = 50  # A line costs about as much time as this many characters.


class Stopped(Exception):
    """Ends the whole command, and says why."""


class OutOfWork(Stopped):
    """The command was still going when one of its counts ran out."""


class OutOfTime(OutOfWork):
    """How far it got differs from run to run, so neither its output nor its files are kept."""

    def __init__(self) -> None:
        super().__init__("the command took too much time or memory, and its output and files were dropped")


@dataclass
class Budget:
    """A shell shares its budget with the shells that it starts."""

    most_calls: int
    most_commands: int
    calls: int = 0
    work: int = 0
    cpu_s: float = 0.0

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
