"""The log lines of a chunk: sampled requests, what each pod notices, and the chatter of a healthy one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.aiops.generation.kernels import quantiles_s
from incident_env.aiops.generation.manifest import Options
from incident_env.aiops.generation.noise import Ints, Noise
from incident_env.aiops.generation.pods import Pods, Roster, shifted_s
from incident_env.aiops.generation.stencils import Stencils, filled_in
from incident_env.catalog.runtime import Condition
from incident_env.engine.history import USUAL
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import array
from incident_env.telemetry.conditions import Notice
from incident_env.telemetry.quirks import quirks
from incident_env.telemetry.vitals import vitals
from incident_env.views.logs import failed_status
from incident_env.world.draws import key_of
from incident_env.world.system import Component

# Lines that a pod prints in a step, on average.
ERROR_LINES, WARNING_LINES, CHRONIC_LINES, QUIRK_LINES = 2.0, 0.125, 0.5, 0.1
SLOW_S, SLOW_FACTOR = 1.0, 3.0  # a request is logged as slow beyond both this time and that many of its usual

_REQUESTS: tuple[Condition, ...] = ("request", "request_slow", "request_failed")
_LINES_PER_STEP = 1 << 24  # for numbering them


class _Lines(NamedTuple):
    row: Ints
    pod: Ints
    phrase: Ints
    ms: Ints


class Logs:
    def __init__(self, roster: Roster, start: int, options: Options) -> None:
        scene = self._scene = roster.scene
        self._roster, self._start, self._options = roster, start, options
        endpoints = scene.system.endpoints
        served = [(pod, each.index) for each in endpoints for pod in roster.of[each.component.index]]
        self._server, self._endpoint = np.array(served).T
        self._usual_s = array(scene.history.frames.operations)["latency_s"][USUAL, self._endpoint]
        self._revisions = array(scene.history.frames.groups)["revision"][USUAL, roster.group].tolist()
        self._quirks = [
            [
                each
                for each in quirks(scene, component, vitals(scene, component, USUAL))
                if _says(component, each[0])
            ]
            for component in roster.components
        ]

    def table(self, pods: Pods) -> pl.DataFrame:
        """With MicroServo's columns, and the number of each line's pod in `pod`."""
        self._stencils = stencils = Stencils(self._scene)  # anew, since a notice's figures seldom come again
        parts = [self._lines([])]
        if self._options.logs:
            parts += [self._requests(pods), *self._chatter(pods), self._noticed(pods)]
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        row, pod, phrase, ms = (column[np.argsort(columns[0], kind="stable")] for column in columns)
        serial = _serials(pods, row)
        number = 10_000 + (90_000 * self._noise("ids").at(serial)).astype(np.int64)
        stencil = (
            np.array(stencils.firsts, np.int64)[phrase] + number % np.array(stencils.counts, np.int64)[phrase]
        )
        into_ms = (1000 * TICK_S * self._noise("times").at(serial)).astype(np.int64)
        at_ms = 1000 * (self._start + (pods.chunk.steps[row] - 1) * int(TICK_S)) + into_ms
        lines = {
            "log_id": self._noise("names").hex(serial),
            "at_ms": at_ms,
            "own_ms": at_ms + (1000 * pods.field("clock_offset_s")[row, pod]).astype(np.int64),
            "cmdb_id": self._roster.names.gather(pod),
            "stencil": pl.Series(stencils.texts, dtype=pl.String).gather(stencil),
        }
        return _rendered(pl.DataFrame(lines | {"pod": pod, "id": number, "ms": ms}))

    def _noise(self, purpose: str) -> Noise:
        return Noise(self._scene.key, "logs", purpose)

    def _component(self, pod: int) -> Component:
        return self._roster.components[int(self._roster.service[pod])]

    def _phrase(self, pod: int, notice: Notice) -> int:
        return self._stencils.phrase(self._component(pod), self._revisions[pod], *notice)

    def _requests(self, pods: Pods) -> _Lines:
        frames = pods.chunk.operations
        rates = frames["rate"][:, self._endpoint] * pods.share[:, self._server]
        expected = rates * TICK_S * self._options.log_rate
        row, column = _repeated(self._noise("requests").rounded(pods.chunk.steps, expected))
        serial, pod, endpoint = _serials(pods, row), self._server[column], self._endpoint[column]
        shared_s, spread_s, error = (
            frames[name][row, endpoint] for name in ("latency_s", "spread_s", "error")
        )
        mean_s = shifted_s(shared_s, pods.extra_s[row, pod], self._usual_s[column])
        own_spread_s = spread_s * np.minimum(mean_s / np.maximum(shared_s, 1e-9), 1.0)
        latency_s = np.empty(len(row))
        quantiles_s(mean_s, own_spread_s, self._noise("latency").at(serial), latency_s)
        failed = self._noise("failed").at(serial) < error + pods.extra_error[row, pod]
        slow = latency_s > np.maximum(SLOW_S, SLOW_FACTOR * self._usual_s[column])
        status = np.where(failed, self._failed_statuses(pods)[row, self._roster.service[pod]], 200)
        kinds, kind = np.unique((column * 1000 + status) * 3 + np.where(failed, 2, slow), return_inverse=True)
        phrases = np.array(
            [self._request(each // 3000, each // 3 % 1000, each % 3) for each in kinds.tolist()]
        )
        said = phrases[kind] != NONE
        lines = row, pod, phrases[kind].astype(np.int64), np.rint(1000 * latency_s).astype(np.int64)
        return _Lines(*(each[said] for each in lines))

    def _request(self, column: int, status: int, outcome: int) -> int:
        """Software with no words for a slow request logs it as any other, and a failed one not at all."""
        pod, condition = self._server[column], _REQUESTS[outcome]
        if not _says(self._component(pod), condition):
            if condition == "request_failed":
                return NONE
            condition = "request"
        operation = self._scene.system.endpoints[self._endpoint[column]].name
        return self._phrase(pod, (condition, {"operation": operation, "status": status}))

    def _failed_statuses(self, pods: Pods) -> Ints:
        noticed = defaultdict(list)
        for each in pods.chunk.noticed:
            noticed[each.row, each.component.index].append(each.notice)
        statuses = np.full((len(pods.chunk.steps), len(self._roster.of)), failed_status([]))
        for place, notices in noticed.items():
            statuses[place] = failed_status(notices)
        return statuses

    def _chatter(self, pods: Pods) -> Iterator[_Lines]:
        roster, steps = self._roster, pods.chunk.steps
        was_ready = roster.ordinal < pods.chunk.groups_before["ready"][:, roster.group]
        started = ~was_ready & (pods.ready | _died(pods))
        chances: dict[Condition, NDArray[Any]] = {"started": started, "chronic": CHRONIC_LINES * pods.ready}
        for condition, expected in chances.items():
            counts = self._noise(condition).rounded(steps, expected)
            yield self._lines((row, pod, (condition, {})) for row, pod in _pairs(counts))
        picks = self._noise("which").held(steps, len(roster))
        yield self._lines(
            (row, pod, own[int(picks[row, pod] * len(own))])
            for row, pod in _pairs(self._noise("quirks").rounded(steps, QUIRK_LINES * pods.ready))
            if (own := self._quirks[roster.service[pod]])
        )

    def _noticed(self, pods: Pods) -> _Lines:
        """A pod that is down has its last words once, as it dies."""
        roster, died, lines = self._roster, _died(pods), []
        for row, component, group, notice in pods.chunk.noticed:
            if not _says(component, notice[0]):
                continue
            severe = component.runtime.wordings[notice[0]][0].startswith("ERROR")
            for pod in roster.of[component.index]:
                if group not in (NONE, roster.group[pod]):
                    continue
                luck = key_of(
                    self._scene.key, int(pods.chunk.steps[row]), pod, notice[0], notice[1].get("peer")
                )
                count = int((ERROR_LINES if severe else WARNING_LINES) + luck / 2.0**63)
                last_words = died[row, pod] and group != NONE
                lines += [(row, pod, notice)] * (count if pods.ready[row, pod] else int(last_words))
        return self._lines(lines)

    def _lines(self, notices: Iterable[tuple[int, int, Notice]]) -> _Lines:
        lines = [
            (row, pod, self._phrase(pod, notice), notice[1].get("ms", 0))
            for row, pod, notice in notices
            if _says(self._component(pod), notice[0])
        ]
        return _Lines(*np.array(lines, np.int64).reshape(-1, 4).T)


def _says(component: Component, condition: Condition) -> bool:
    return condition in component.runtime.wordings


def _died(pods: Pods) -> NDArray[np.bool_]:
    died: NDArray[np.bool_] = (
        pods.field("restarts") > pods.chunk.groups_before["restarts"][:, pods.roster.group]
    )
    return died & pods.exists


def _repeated(counts: Ints) -> tuple[Ints, Ints]:
    """Each cell's row and column, as many times as its count."""
    return np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])


def _pairs(counts: Ints) -> Iterator[tuple[int, int]]:
    rows, columns = _repeated(counts)
    return zip(rows.tolist(), columns.tolist(), strict=True)


def _serials(pods: Pods, rows: Ints) -> Ints:
    """For lines in the order of their rows, numbers that do not depend on where the chunk begins."""
    return pods.chunk.steps[rows] * _LINES_PER_STEP + np.arange(len(rows)) - np.searchsorted(rows, rows)


def _rendered(lines: pl.DataFrame) -> pl.DataFrame:
    """The collector stamps a line by the true time, and the process by its own clock."""
    at, own = (pl.col(name).cast(pl.Datetime("ms")) for name in ("at_ms", "own_ms"))
    date, time = own.dt.to_string("%Y-%m-%d"), own.dt.to_string("%H:%M:%S%.3f")
    return lines.sort("at_ms", maintain_order=True).select(
        "log_id",
        timestamp=(pl.col("at_ms") / 1000).round(3),
        date=at.dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"),
        cmdb_id="cmdb_id",
        message=filled_in(pl.col("stencil"), date=date, time=time, id=pl.col("id"), ms=pl.col("ms")),
        pod="pod",
    )
