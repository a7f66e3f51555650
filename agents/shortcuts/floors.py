"""Agents that blame nobody."""

from .script import Script, Steps, action


class Idle(Script):
    """Lets the steps run out."""

    def run(self) -> Steps[None]:
        while True:
            yield action("wait") if self.can("wait") else action("check_health", self.entry)


class AlwaysNone(Script):
    """Calls everything a false alarm, after the two kinds of look that the score asks for."""

    def run(self) -> Steps[None]:
        for look in ("check_metrics", "check_health")[: self.steps_left - 1]:
            yield action(look, self.entry)
        yield action("declare_rca", "none")
