"""The runbook's hands and short memory: it takes steps, and never looks twice at what cannot have changed."""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

from .readings import Data

# How long each kind of action takes, as the on-call manual states it.
LOOK_S, REMEDY_S, WAIT_S = 30, 60, 120

_Found = TypeVar("_Found")


class Step(NamedTuple):
    action: dict[str, str]
    reason: str


# Each part of the method is a generator, which yields its steps and is sent what each of them showed.
Steps = Generator[Step, Data, _Found]


class Console:
    def __init__(self, briefing: Data) -> None:
        self.briefing = briefing
        self.taken = 0
        self._seen: dict[tuple[str, str], Data] = {}
        self._kinds_of_look: dict[str, set[str]] = {}
        self._since_s = 0  # the page, or the time by which the latest remedy should have begun to show
        self._trusts_the_past = False

    @property
    def left(self) -> int:
        return int(self.briefing["max_steps"]) - self.taken

    @property
    def spare(self) -> int:
        """Steps that can be taken before the declaration without slowing the pace."""
        return int(self.briefing["max_steps"]) // 2 - self.taken

    @property
    def is_just_after_a_remedy(self) -> bool:
        return self._since_s < WAIT_S

    def can(self, action_type: str) -> bool:
        return action_type in self.briefing["action_types"]

    def knows(self, fault_type: str) -> bool:
        return fault_type in self.briefing["fault_types"]

    def seen(self, action_type: str, target: str) -> Data | None:
        return self._seen.get((action_type, target))

    def looks_at(self, service: str) -> int:
        return len(self._kinds_of_look.get(service, ()))

    def look(self, action_type: str, target: str, reason: str) -> Steps[Data]:
        """In a lull it reads the worst of the last minutes instead, if that is news."""
        if (action_type, target) not in self._seen:
            shown = yield Step({"action_type": action_type, "target": target}, reason)
            self._since_s += LOOK_S
            peak = shown.get("peak", {})
            is_news = peak and (self._trusts_the_past or peak["age_s"] < self._since_s)
            self._seen[action_type, target] = peak if is_news else shown
            self._kinds_of_look.setdefault(target, set()).add(action_type)
        return self._seen[action_type, target]

    def metrics(self, service: str, reason: str) -> Steps[Data]:
        return self.look("check_metrics", service, reason)

    def act(self, action_type: str, target: str, reason: str, **more: str) -> Steps[Data]:
        shown = yield Step({"action_type": action_type, "target": target, **more}, reason)
        self._seen.clear()
        if action_type == "wait":
            self._since_s += WAIT_S
        else:
            self._since_s, self._trusts_the_past = -REMEDY_S // 2, False
        return shown

    def trust_the_past(self) -> None:
        """The trouble is real, so what a dashboard remembers from before the page is evidence too."""
        self._trusts_the_past = True

    def forget(self) -> None:
        self._seen.clear()
