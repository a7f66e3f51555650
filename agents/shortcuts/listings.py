"""Shortcuts that blame whichever service stands out in one of kubectl's listings."""

import re
from abc import abstractmethod

from incident_env import InputError

from ..runbook.console import Step, Steps
from .blame import Blame

_EVENTS = "kubectl get events -A --no-headers --sort-by=.lastTimestamp"
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "y": 365 * 86_400}


class ShellBlame(Blame):
    def shell(self, command: str) -> Steps[str]:
        if not self.console.can("shell"):
            raise InputError("this agent types commands, so it needs --interface shell")
        shown = yield Step({"action_type": "shell", "command": command}, "")
        return str(shown["stdout"])

    def service_in(self, name: str) -> str | None:
        """Whose pod, replica set or job that is, unless it is the entry point's."""
        services: list[str] = self.briefing["services"]
        named = [each for each in services if re.search(rf"(?:^|[/-]){re.escape(each)}(?:-|$)", name)]
        service = max(named, key=len, default=None)
        return service if service in self.behind_entry else None


class _Listing(ShellBlame):
    command: str
    name_column = 1

    @abstractmethod
    def suspicion(self, rows: list[list[str]]) -> tuple[float, ...]:
        """Of a service, from the words of its rows."""

    def suspect(self) -> Steps[str]:
        rows: dict[str, list[list[str]]] = {}
        for row in map(str.split, (yield from self.shell(self.command)).splitlines()):
            if len(row) > 4 and (service := self.service_in(row[self.name_column])):
                rows.setdefault(service, []).append(row)
        return max(rows, key=lambda service: self.suspicion(rows[service]), default=self.behind_entry[0])


class UnreadyPod(_Listing):
    """Failing an unready pod, the most restarts, and then the youngest pod."""

    command = "kubectl get pods -A --no-headers"

    def suspicion(self, rows: list[list[str]]) -> tuple[float, ...]:
        unready = sum(row[2].startswith("0/") for row in rows) / len(rows)
        return unready, max(int(row[4]) for row in rows), -min(_age_s(row[-1]) for row in rows)


class NewestReplicaSet(_Listing):
    command = "kubectl get replicasets -A --no-headers"

    def suspicion(self, rows: list[list[str]]) -> tuple[float, ...]:
        return (-min(_age_s(row[-1]) for row in rows),)


class WarningEvents(_Listing):
    """The most warnings, or else the latest event."""

    command = f"{_EVENTS} | grep -w Warning | tail -n 90 | cut -c -150; {_EVENTS} | tail -n 10 | cut -c -150"

    name_column = 4

    def suspicion(self, rows: list[list[str]]) -> tuple[float, ...]:
        return sum(row[2] == "Warning" for row in rows), -min(_age_s(row[1]) for row in rows)


def _age_s(age: str) -> int:
    return sum(int(count) * _UNITS_S[unit] for count, unit in re.findall(r"(\d+)([smhdy])", age))
