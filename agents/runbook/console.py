"""The runbook's hands and short memory: it takes steps, and never looks twice at what cannot have changed."""

from collections.abc import Generator, Mapping
from typing import NamedTuple, TypeVar

from incident_env import InputError, RunbookPage, runbook_pages

from .pages import Pages
from .readings import Data

# How long a look and a wait take, as the on-call manual states it.
LOOK_S, WAIT_S = 30, 120

_Found = TypeVar("_Found")


class Step(NamedTuple):
    action: dict[str, str]
    reason: str


# Each part of the method is a generator, which yields its steps and is sent what each of them showed.
Steps = Generator[Step, Data, _Found]


def is_a_look(action_type: str) -> bool:
    return action_type.startswith(("check_", "read_", "list_", "describe_", "inspect_", "run_"))


class Console:
    pages: Pages

    def __init__(
        self, all_pages: Mapping[str, RunbookPage] | None = None, *, plays_raw: bool = False
    ) -> None:
        self._plays_raw = plays_raw
        self._all_pages = runbook_pages() if all_pages is None else all_pages
        self.briefing: Data = {}
        self.alerts: list[Data] = []  # that are firing now
        self.kinds: dict[str, str] = {}  # of the services that it has come across
        self.taken = 0
        self.has_seen_a_lull = False
        self.shed: set[str] = set()  # the services that are refusing load
        self.stopped: set[str] = set()  # and those that have been scaled to no pods
        self._notes: list[str] = []
        self._claim = ""
        self._seen: dict[tuple[str, str], Data] = {}
        self._kinds_of_look: dict[str, set[str]] = {}
        self._since_s: int | None = None  # the time by which the latest remedy should have begun to show

    def observe(self, shown: Data) -> None:
        """Take in the briefing, or what the last step showed."""
        if not self.briefing:
            if not (shown["services"] or self._plays_raw):
                raise InputError(
                    "this agent plays only assisted tasks, and this is a raw one: choose another with --agent"
                )
            self.briefing, self.pages = shown, Pages(self._all_pages, shown["fault_types"])
        self.taken += 1
        self.alerts = shown.get("alerts", self.alerts)

    @property
    def left(self) -> int:
        return int(self.briefing["max_steps"]) - self.taken

    @property
    def spare(self) -> int:
        """Steps that can be taken before the declaration without slowing the pace."""
        return int(self.briefing["max_steps"]) // 2 - self.taken

    def can(self, action_type: str) -> bool:
        return action_type in self.briefing["action_types"]

    def seen(self, action_type: str, target: str) -> Data | None:
        return self._seen.get((action_type, target))

    def looks_at(self, service: str) -> int:
        return len(self._kinds_of_look.get(service, ()))

    def note(self, conclusion: str) -> None:
        """It goes into the reasoning of the next step."""
        self._notes.append(conclusion)

    def conclude(self, claim: str) -> None:
        """Note it, unless it was the last thing concluded."""
        if claim != self._claim:
            self._claim = claim
            self.note(f"So {claim}.")

    def take_notes(self) -> list[str]:
        notes, self._notes = self._notes, []
        return list(dict.fromkeys(notes))

    def look(self, action_type: str, target: str, reason: str) -> Steps[Data]:
        if (action_type, target) not in self._seen:
            self.take_in(
                action_type, target, (yield Step({"action_type": action_type, "target": target}, reason))
            )
        return self._seen[action_type, target]

    def metrics(self, service: str, reason: str) -> Steps[Data]:
        return self.look("check_metrics", service, reason)

    def reading(self, shown: Data) -> Data:
        """In a lull it reads the worst of the last minutes instead, unless a remedy has come since."""
        peak: Data = shown.get("peak", {})
        return peak if peak and (self._since_s is None or peak["age_s"] < self._since_s) else shown

    def take_in(self, action_type: str, target: str, shown: Data) -> None:
        read = self._seen[action_type, target] = self.reading(shown)
        self.has_seen_a_lull |= self._since_s is None and not self.alerts
        self._kinds_of_look.setdefault(target, set()).add(action_type)
        if action_type == "check_metrics":
            self.kinds |= {each["service"]: each["kind"] for each in (read, *read["calls"])}
        self._pass(LOOK_S)

    def act(self, action_type: str, target: str, reason: str, **more: str) -> Steps[Data]:
        shown = yield Step({"action_type": action_type, "target": target, **more}, reason)
        self.outdate(action_type, target, shown)
        return shown

    def outdate(self, action_type: str, target: str, shown: Data) -> None:
        """A remedy or a wait has been played."""
        self.forget()
        if action_type == "wait":
            self._pass(WAIT_S)
        else:
            self._since_s = 0
        if "shed_pct" in shown:
            (self.shed.add if shown["shed_pct"] else self.shed.discard)(target)
        if "replicas" in shown:
            (self.stopped.discard if shown["replicas"] else self.stopped.add)(target)

    def forget(self) -> None:
        self._seen.clear()
        self._claim = ""

    def _pass(self, seconds: int) -> None:
        if self._since_s is not None:
            self._since_s += seconds
