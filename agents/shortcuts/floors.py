"""Agents that blame nobody."""

from ..runbook.console import Steps
from .script import Script, step


class Idle(Script):
    """Lets the steps run out."""

    plays_raw = True

    def run(self) -> Steps[None]:
        while True:
            yield step("wait") if self.console.can("wait") else step("check_health", self.entry)


class AlwaysNone(Script):
    """Calls everything a false alarm, after the two kinds of look that the score asks for."""

    plays_raw = True

    def run(self) -> Steps[None]:
        looks = [look for look in ("check_metrics", "check_health") if self.console.can(look)]
        for look in looks[: self.steps_left - 1]:
            yield step(look, self.entry)
        yield step("declare_rca", "none")
