"""The alerts that are firing now."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache

from orjson import dumps

from incident_env.engine.frames import GroupFrame
from incident_env.engine.harm import LATE_OBJECTIVE
from incident_env.engine.jit import direct, entry_point, inlined, kernel
from incident_env.engine.latency import quantile_s
from incident_env.engine.rounding import double, rounded, wide
from incident_env.engine.state import NONE, Wiring
from incident_env.engine.tables import Grid, Table, rows_of, table
from incident_env.telemetry.gauges import THROTTLED_CPU
from incident_env.world.scene import Scene, Sight

SERVICE_ALERT_ABOVE = 0.9
LATE_WORK = "work that users have asked for is being done late"


class Rule(IntEnum):
    CPU_PCT = 0  # The first three are named for their gauges, and fire only in a task that asks for them.
    MEMORY_PCT = 1
    DISK_PCT = 2
    BY_ROUTE = 3  # An entry point misses an objective.
    BY_GATEWAY = 4  # likewise, without saying which, since that would tell which service is behind it
    LATE_WORK = 5


_RESOURCES = ("CPU", "memory", "disk")
RESOURCE_RULES = (1 << len(_RESOURCES)) - 1  # a bit for each

# Python is slow to spell a float. These figures repeat, and each step words all of its alerts.
_percent, _slow = (lru_cache(maxsize=4096)(form.format) for form in ("{:.0%}", "p99 latency {:.2f}s"))


@dataclass(slots=True)
class Alert:
    """Its figures are rounded as they are shown."""

    rule: int
    service: int
    operation: int  # or NONE
    rate: float
    share: float  # of the requests that fail, if that is too many; or of a resource that is used
    slowest_s: float  # the 99th percentile, if that is too slow


def rules_of(sight: Sight) -> int:
    """A bit for each."""
    return _rules("by_route" if sight.by_route else "by_gateway", *sight.service_alerts)


@cache
def _rules(*names: str) -> int:
    return sum({1 << Rule[name.upper()] for name in names})


def room_for_alerts(services: int, operations: int) -> Table[Alert]:
    return table(Alert, len(_RESOURCES) * services + operations + 1)


class Pager:
    """Reads a scene's alerts after each step."""

    def __init__(self, scene: Scene) -> None:
        self._scene, self._rules = scene, rules_of(scene.sight)
        self._silent = scene.sight.unwatched | scene.sight.misread
        self._out = room_for_alerts(
            len(scene.system.components) * bool(scene.sight.service_alerts), len(scene.system.entries)
        )

    def firing(self) -> Table[Alert]:
        """Valid until the next call."""
        scene = self._scene
        return self._out[: _read_alerts(scene.wiring, scene.history.frames.groups, self._rules, self._out)]

    def alerts(self) -> list[dict[str, str]]:
        system, worded = self._scene.system, []
        for rule, service, operation, rate, share, slowest_s in rows_of(self.firing()):
            if operation in self._silent:
                continue
            route = "" if operation == NONE else system.endpoints[operation].name + ": "
            if rule < len(_RESOURCES):
                summary = f"{_RESOURCES[rule]} at {_percent(share)}"
            elif share:
                failing = f"{_percent(share)} of {dumps(rate).decode()} requests a second failing"
                summary = f"{route}{failing}, {_slow(slowest_s)}" if slowest_s else route + failing
            else:
                summary = route + (_slow(slowest_s) if slowest_s else LATE_WORK)
            worded.append({"service": system.by_index[service].name, "summary": summary})
        return worded


def alerts(scene: Scene) -> list[dict[str, str]]:
    return Pager(scene).alerts()


@direct
@entry_point
def _read_alerts(wiring: Wiring, groups: Grid[GroupFrame], rules: int, out: Table[Alert]) -> int:
    return read_alerts(wiring, groups[wiring.clock[0].tick % len(groups)], rules, out)


@kernel
def read_alerts(wiring: Wiring, groups: Table[GroupFrame], rules: int, out: Table[Alert]) -> int:
    """Returns how many. It reads `groups` only for the rules about resources."""
    by_route = rules >> Rule.BY_ROUTE.value & 1 != 0
    count = _missed_objectives(wiring, by_route, out) if wiring.clock[0].hurt_ticks else 0
    for rule in range(len(_RESOURCES)):
        for index in range(len(wiring.services) if rules >> rule & 1 else 0):
            service, used = wiring.services[index], 0.0
            for group in groups[service.first_group : service.end_group]:
                levels = min(double(group.cpu), THROTTLED_CPU), double(group.memory), double(group.disk)
                used = max(used, levels[rule])
            if used > SERVICE_ALERT_ABOVE:
                _open(out[count], rule, index, NONE).share = rounded(min(used, 1.0), 100)
                count += 1
    return count


@inlined
def _open(alert: Alert, rule: int, service: int, operation: int) -> Alert:
    alert.rule, alert.service, alert.operation = rule, service, operation
    alert.rate = alert.share = alert.slowest_s = 0.0
    return alert


@inlined
def _missed_objectives(wiring: Wiring, by_route: bool, out: Table[Alert]) -> int:
    count, gateway = 0, NONE
    for index in range(len(wiring.operations)):
        operation = wiring.operations[index]
        if not operation.entry:
            continue
        gateway, place = wide(operation.service) if gateway == NONE else gateway, 0
        while place < count and (by_route or out[place].service != operation.service):
            place += 1
        if place == count:
            rule = Rule.BY_ROUTE.value if by_route else Rule.BY_GATEWAY.value
            _open(out[place], rule, wide(operation.service), index if by_route else NONE)
            count += 1
        alert = out[place]
        alert.rate += operation.offered
        if operation.error > wiring.clock[0].error_objective:
            alert.share += operation.offered * operation.error
        if operation.late > LATE_OBJECTIVE:
            slowest_s = quantile_s(operation.latency_s, math.sqrt(operation.variance), 1.0 - LATE_OBJECTIVE)
            alert.slowest_s = max(alert.slowest_s, slowest_s)
    firing = 0
    for alert in out[:count]:
        if alert.share > 0.0 or alert.slowest_s > 0.0:
            alert.share = max(rounded(alert.share / alert.rate, 100), 0.01) if alert.share else 0.0
            alert.rate, alert.slowest_s = rounded(alert.rate, 10), rounded(alert.slowest_s, 100)
            out[firing] = alert  # type: ignore[index]
            firing += 1
    if wiring.clock[0].work_is_late:
        _open(out[firing], Rule.LATE_WORK.value, gateway, NONE)
        firing += 1
    return firing
