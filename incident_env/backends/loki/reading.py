"""Runs a log query over the streams, a stretch of time after another. No line is stored."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from operator import itemgetter

from incident_env.backends.loki.logql.limits import LINE_SAMPLES, Meter
from incident_env.backends.loki.logql.stages import LEVEL, Entry, Logs, Stage
from incident_env.backends.loki.streams import Stream, streams_of
from incident_env.backends.promql.values import NO_SOURCES, Labels, Sources
from incident_env.catalog.conditions import Condition
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import table_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.kubelet.logs import own_entries, without_the_kubelets
from incident_env.telemetry.logs import records_in
from incident_env.telemetry.records import SAMPLED_REQUESTS, PodSlot
from incident_env.telemetry.wording import templates_of, worded
from incident_env.world.past import BLOCK_TICKS, OLDEST_TICK
from incident_env.world.scene import Stretch
from incident_env.world.system import Component

# What these count as: a pod's turn, each of its ticks, and a tick of one service's past, which is simulated.
_TURN_SAMPLES, _TICK_SAMPLES, _PAST_SAMPLES = 300, 8, 4
_JUST_BEFORE_S = 1e-6
_LEVELS = {
    "info": "INFO|info|LOG|Note|I",
    "warn": "WARN|WARNING|Warning|warn|warning|W",
    "error": "ERROR|error|fail|E",
    "fatal": "FATAL|CRITICAL|fatal|critical|crit|F",
    "debug": "DEBUG|debug",
}
_LEVEL_OF = {word: level for level, words in _LEVELS.items() for word in words.split("|")}
_LEVEL = re.compile(
    rf"\b(?:{'|'.join(word for word in _LEVEL_OF if len(word) > 1)})\b|(?<= )[IWEF](?= \[conn)", re.ASCII
)

Piece = tuple[Sources, list[Entry]]  # the service that a stream belongs to, and some of its entries


class Reader:
    """For one request, during which the world stands still."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._scene, self.meter = cluster, cluster.scene, Meter()

    def __call__(self, logs: Logs, start_ns: int, end_ns: int) -> Iterator[Piece]:
        for stretch in self.stretches(logs, start_ns, end_ns):
            yield from stretch

    def streams(self, logs: Logs, start_ns: int, end_ns: int) -> list[Stream]:
        return streams_of(self._cluster, logs.matchers, *self._window_s(start_ns, end_ns), self.meter)

    def stretches(
        self, logs: Logs, start_ns: int, end_ns: int, wanted: int = 0, *, backward: bool = False
    ) -> Iterator[Iterator[Piece]]:
        """If only so many entries are `wanted`, the stretches begin short, so that the caller can stop."""
        streams, (after_s, until_s) = self.streams(logs, start_ns, end_ns), self._window_s(start_ns, end_ns)
        if not streams:
            return
        after_s = max(after_s, min(each.lives[0].after_s for each in streams))
        until_s = min(until_s, max(each.lives[-1].until_s for each in streams))
        ticks = range(math.floor(after_s / TICK_S) + 1, math.floor(until_s / TICK_S) + 2)
        quiet = self._quiet_services(logs.stages, streams)
        if not wanted:
            self.meter.expect(sum(self._least_work(each, after_s, until_s, quiet) for each in streams))
        size = math.ceil(wanted / len(streams) / SAMPLED_REQUESTS) + 2 if wanted else BLOCK_TICKS
        for part in _parts(ticks, size, backward=backward):
            yield self._pieces(logs, streams, part, range(start_ns, end_ns), quiet)

    def _window_s(self, start_ns: int, end_ns: int) -> tuple[float, float]:
        """On the scene's clock, with a millisecond to spare, and within what is retained."""
        start_s, end_s = ((at_ns - self._scene.start_unix_s * 10**9) / 1e9 for at_ns in (start_ns, end_ns))
        return max(start_s - 0.001, (OLDEST_TICK - 1) * TICK_S), min(end_s + 0.001, self._cluster.now_s)

    def _least_work(self, stream: Stream, after_s: float, until_s: float, quiet: set[Component]) -> float:
        """Some pods are idle, so each is taken to write half the lines that it may."""
        if stream.slot == NONE:
            return 0.0
        ticks = sum(min(each.until_s, until_s) - max(each.after_s, after_s) for each in stream.lives) / TICK_S
        return ticks * (_TICK_SAMPLES + (stream.component not in quiet) * LINE_SAMPLES * SAMPLED_REQUESTS / 2)

    def _quiet_services(self, stages: Sequence[Stage], streams: list[Stream]) -> set[Component]:
        """Those of which no line about a request that went well can pass. Most lines are of that kind."""
        screens = [
            each for each in takewhile(lambda stage: not stage.rewrites, stages) if each.ignores_digits
        ]
        quiet = set()
        for component in {each.component for each in streams if each.component} if screens else ():
            templates = templates_of(self._scene, component).get(Condition.REQUEST, [])
            records = [
                (0.0, 0.0, 0, 0, 0, Condition.REQUEST, each.index, NONE, NONE, 200, number, 0, 0, 0, 0, 0)
                for each in component.endpoints
                for number in range(len(templates))
            ]
            self.meter.work(LINE_SAMPLES * len(records))
            samples = self._entries(worded(self._scene, component, records), {})
            if not (any("%(version)" in each for each in templates) or self._passing(screens, samples, {})):
                quiet.add(component)
        return quiet

    def _pieces(
        self, logs: Logs, streams: list[Stream], ticks: range, asked_ns: range, quiet: set[Component]
    ) -> Iterator[Piece]:
        is_drawn = any(each.slot != NONE for each in streams)
        stretches = [*self._scene.stretches(ticks[0], ticks[-1])] if is_drawn else []
        self.meter.work(
            _PAST_SAMPLES * len(ticks) * len(self._scene.system.by_index) * (is_drawn and ticks.start < 0)
        )
        for stream in streams:
            written = self._written(stream, ticks, stretches, with_requests=stream.component not in quiet)
            entries = [each for each in self._entries(written, stream.labels) if each[0] in asked_ns]
            if entries := self._passing(logs.stages, entries, stream.labels):
                yield frozenset({stream.component}) if stream.component else NO_SOURCES, entries

    def _written(
        self, stream: Stream, ticks: range, stretches: list[Stretch], *, with_requests: bool
    ) -> list[tuple[float, str]]:
        """In the order of `kubectl logs`."""
        first_s, end_s = ((tick - 1) * TICK_S - _JUST_BEFORE_S for tick in (ticks.start, ticks.stop))
        lives = [each for each in stream.lives if each.after_s < end_s and each.until_s > first_s]
        scene, component, written = self._scene, stream.component, []
        for stretch in stretches if lives and stream.slot != NONE else ():
            assert component
            self.meter.work(_TURN_SAMPLES * len(lives) + _TICK_SAMPLES * len(ticks))
            records = records_in(scene, stretch, table_of(PodSlot, [(component.index, stream.slot)]))
            records = records if with_requests else records[records["condition"] != Condition.REQUEST.value]
            records = without_the_kubelets(scene, records)
            for life in lives if len(records) else ():
                first, end = records["at_s"].searchsorted(life[:2], "right")
                self.meter.work(LINE_SAMPLES * (end - first))
                written += worded(scene, component, records[first:end].tolist())
        for after_s, until_s, lines in lives:
            if lines and stream.run:
                window_s = max(after_s, first_s), min(until_s, end_s)
                own = [*own_entries(self._cluster, stream.run, component, lines, *window_s)]
                self.meter.work(5 * len(lines) + sum(LINE_SAMPLES + len(text) / 10 for _, text in own))
                written += reversed(own)
        return sorted(written, key=itemgetter(0))

    def _entries(self, written: list[tuple[float, str]], labels: Labels) -> list[Entry]:
        """Lines of the same millisecond are a nanosecond apart, which keeps them in order."""
        entries, at_ns, start_s = [], 0, self._scene.start_unix_s
        for at_s, text in written:
            at_ns = max(int((start_s + at_s) * 1000) * 1_000_000, at_ns)
            for line in text.split("\n"):
                entries.append((at_ns, line, labels))
                at_ns += 1
        return entries

    def _passing(self, stages: Sequence[Stage], entries: list[Entry], stream: Labels) -> list[Entry]:
        """Levels are read only once the first filters have dropped what they drop."""
        first = [*takewhile(lambda stage: not stage.reads_labels, stages)]
        for stage in (*first, Stage(_with_levels), *stages[len(first) :]):
            if entries:
                entries = stage.apply(entries, stream, self.meter)
        return entries


def _with_levels(entries: list[Entry], stream: Labels, meter: Meter) -> list[Entry]:
    meter.work(8 * len(entries))
    by_level = {level: stream | {LEVEL: level} for level in (*_LEVELS, "unknown")}
    return [
        (at_ns, line, by_level[_LEVEL_OF[word[0]] if (word := _LEVEL.search(line)) else "unknown"])
        for at_ns, line, _ in entries
    ]


def _parts(ticks: range, size: int, *, backward: bool) -> Iterator[range]:
    """Each is four times as long as the one before, but lies within one block of the past."""
    while ticks:
        if backward:
            first = max(ticks.stop - size, ticks[-1] // BLOCK_TICKS * BLOCK_TICKS, ticks.start)
            part, ticks = range(first, ticks.stop), range(ticks.start, first)
        else:
            end = min(ticks.start + size, (ticks.start // BLOCK_TICKS + 1) * BLOCK_TICKS, ticks.stop)
            part, ticks = range(ticks.start, end), range(end, ticks.stop)
        yield part
        size = min(4 * size, BLOCK_TICKS)
