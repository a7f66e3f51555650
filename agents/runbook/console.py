"""The runbook's hands and short memory: it takes steps, and never looks twice at what cannot have changed."""

from collections.abc import Generator, Mapping
from typing import NamedTuple, TypeVar

from incident_env import RunbookPage, runbook_pages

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


class Console:
    pages: Pages

    def __init__(self, all_pages: Mapping[str, RunbookPage] | None = None) -> None:
        self._all_pages = runbook_pages() if all_pages is None else all_pages
        self.briefing: Data = {}
        self.alerts: list[Data] = []  # that are firing now
        self.kinds: dict[str, str] = {}  # of the services that it has come across
        self.taken = 0
        self.has_seen_a_lull = False
        self._seen: dict[tuple[str, str], Data] = {}
        self._kinds_of_look: dict[str, set[str]] = {}
        self._since_s: int | None = None  # the time by which the latest remedy should have begun to show

    def observe(self, shown: Data) -> None:
        """Take in the briefing, or what the last step showed."""
        if not self.briefing:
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

    def look(self, action_type: str, target: str, reason: str) -> Steps[Data]:
        """In a lull it reads the worst of the last minutes instead, unless a remedy has come since."""
        if (action_type, target) not in self._seen:
            shown = yield Step({"action_type": action_type, "target": target}, reason)
            peak = shown.get("peak", {})
            is_news = peak and (self._since_s is None or peak["age_s"] < self._since_s)
            self._seen[action_type, target] = peak if is_news else shown
            self.has_seen_a_lull |= self._since_s is None and not self.alerts
            self._kinds_of_look.setdefault(target, set()).add(action_type)
            self._pass(LOOK_S)
        return self._seen[action_type, target]

    def metrics(self, service: str, reason: str) -> Steps[Data]:
        shown = yield from self.look("check_metrics", service, reason)
        self.kinds |= {each["service"]: each["kind"] for each in (shown, *shown["calls"])}
        return shown

    def act(self, action_type: str, target: str, reason: str, **more: str) -> Steps[Data]:
        shown = yield Step({"action_type": action_type, "target": target, **more}, reason)
        self.forget()
        if action_type == "wait":
            self._pass(WAIT_S)
        else:
            self._since_s = 0
        return shown

    def forget(self) -> None:
        self._seen.clear()

    def _pass(self, seconds: int) -> None:
        if self._since_s is not None:
            self._since_s += seconds
