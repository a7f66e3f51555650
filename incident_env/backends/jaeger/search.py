"""Finds traces: by their names, or the latest that have a span of some description."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import orjson

from incident_env.backends.forms import BadData
from incident_env.backends.jaeger.parameters import NO_SERVICE, Parameters
from incident_env.backends.jaeger.sampling import Sample, Sampler, key_and_tick, trace_id
from incident_env.backends.jaeger.spans import Spans, call_name, tick_start_us
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.values import QueryError
from incident_env.catalog.vocabulary import Look
from incident_env.engine.state import TICK_S
from incident_env.kube.visit import Visit
from incident_env.telemetry.spans import Span
from incident_env.world.dates import timestamp
from incident_env.world.system import Component

DEFAULT_LIMIT, DEFAULT_LOOKBACK_MS = 100, 3_600_000
MAX_SPANS = 10_000  # in an answer

_WRITTEN_SAMPLES = 100  # what writing out one span counts as
_NARROWER = "Ask for a shorter time or fewer traces"


class Wanted(NamedTuple):
    """One span must be all of this."""

    component: Component
    operation: str
    tags: dict[str, str]
    starts_us: range
    durations_us: range


class Search:
    """What it has found, and why it has left anything out."""

    def __init__(self, visit: Visit, parameters: Parameters) -> None:
        self._visit, self._scene, self._parameters, self._budget = visit, visit.scene, parameters, Budget()
        self._now_us = tick_start_us(self._scene.start_unix_s, self._scene.tick + 1)
        self._start_us, self._end_us = parameters.whole("start"), parameters.whole("end")
        self._sampler, self._spans = Sampler(self._scene, self._budget), Spans(visit.cluster)
        self.traces: list[orjson.Fragment] = []
        self.errors: list[dict[str, Any]] = []
        self._written = 0

    def by_number(self, number: int) -> bool:
        key, tick = key_and_tick(number)
        if self._sampler.ticks(tick, tick) and int(trace_id(key, tick), 16) == number:
            sample = self._sampler.sample(tick)
            for place in np.flatnonzero(sample.traces["key"] == key).tolist():
                if sample.at_callee[sample.traces["first"][place]]:
                    self._add(sample, place)
                    return True
        return False

    def by_description(self) -> None:
        """The latest first. If the budget runs out, it keeps what it has and says how far it got."""
        wanted, limit = self._wanted(), self._parameters.whole("limit") or DEFAULT_LIMIT
        if not wanted:
            return
        first, last = (self._tick_at(at_us) for at_us in (wanted.starts_us.start, wanted.starts_us.stop))
        for tick in reversed(
            self._sampler.ticks(first - 1, last)
        ):  # A span may begin a tick after its trace.
            try:
                sample = self._sampler.sample(tick)
                for place in self._matches(sample, wanted):
                    self._add(sample, place)
                    self._visit.look(Look.TRACES, [wanted.component])
                    if len(self.traces) >= limit:
                        return
            except QueryError:
                until = timestamp(self._scene, tick * TICK_S)
                self.errors.append(
                    {"msg": f"the search reached its limit, and stopped at {until}. {_NARROWER}"}
                )
                return

    def _tick_at(self, at_us: int) -> int:
        return (at_us - 10**6 * self._scene.start_unix_s) // int(1e6 * TICK_S) + 1

    def _wanted(self) -> Wanted | None:
        """None if there is no such service."""
        parameters, tags = self._parameters, self._parameters.tags()
        shortest_us, longest_us = parameters.duration_us("minDuration"), parameters.duration_us("maxDuration")
        if not parameters.text("service"):
            raise BadData(NO_SERVICE)
        if longest_us and longest_us < shortest_us:
            raise BadData("'maxDuration' should be greater than 'minDuration'")
        end_us = self._now_us if self._end_us is None else self._end_us
        start_us = min(end_us, self._now_us) - parameters.lookback_us(DEFAULT_LOOKBACK_MS)
        start_us = start_us if self._start_us is None else self._start_us
        if not (component := self._scene.system.components.get(parameters.text("service"))):
            return None
        durations_us = range(shortest_us, (longest_us or 2**62) + 1)
        return Wanted(
            component, parameters.text("operation"), tags, range(start_us, end_us + 1), durations_us
        )

    def _matches(self, sample: Sample, wanted: Wanted) -> Iterator[int]:
        """The places of a tick's traces, the latest first."""
        candidates = [(row, own) for own in (True, False) for row in self._candidates(sample, wanted, own)]
        began_s = sample.requests["sent_s"][sample.traces["first"]]
        found = set()
        for row, at_callee in sorted(candidates, key=lambda each: -began_s.item(sample.trace.item(each[0]))):
            place = sample.trace.item(row)
            if place not in found and self._has_tags(sample, row, wanted.tags, at_callee=at_callee):
                found.add(place)
                yield place

    def _candidates(self, sample: Sample, wanted: Wanted, at_callee: bool) -> list[int]:
        """The requests whose span on one side may be the one, by all but its tags."""
        service = sample.service if at_callee else sample.service[sample.parent]
        rows = np.flatnonzero(
            (sample.at_callee if at_callee else sample.at_caller) & (service == wanted.component.index)
        )
        requests, chosen = sample.requests[rows], np.ones(len(rows), np.bool_)
        began_us = tick_start_us(self._scene.start_unix_s, sample.tick)
        for field, origin_us, bounds in (
            ("arrived_s" if at_callee else "sent_s", began_us, wanted.starts_us),
            ("duration_s" if at_callee else "caller_s", 0, wanted.durations_us),
        ):
            figures_us = np.rint(1e6 * requests[field])
            chosen &= (figures_us >= float(bounds.start - origin_us)) & (
                figures_us < float(bounds.stop - origin_us)
            )
        if wanted.operation:
            endpoints = self._scene.system.endpoints
            named = [
                index
                for index in set(requests["operation"].tolist())
                if wanted.operation == (endpoints[index].name if at_callee else call_name(endpoints[index]))
            ]
            chosen &= np.isin(requests["operation"], named)
        status = wanted.tags.get("http.status_code", "200")
        if status != "200" or not wanted.tags.keys().isdisjoint(("error", "otel.status_code")):
            chosen &= requests["error"] | requests["timed_out"]
        self._budget.spend(5, len(rows) // 2)
        return rows[chosen].tolist()  # type: ignore[no-any-return]

    def _has_tags(self, sample: Sample, row: int, wanted: dict[str, str], *, at_callee: bool) -> bool:
        if not wanted:
            return True
        self._budget.spend(1, _WRITTEN_SAMPLES // 2)
        request, parent = (Span(*sample.requests.item(each)) for each in (row, sample.parent.item(row)))
        side = self._spans.side(sample.tick, request, parent, at_callee=at_callee)
        tags = self._spans.process(side.component, side.slot, sample.tick) | side.tags
        return all(
            ("true" if tags.get(key) is True else str(tags.get(key, ()))) == wanted[key] for key in wanted
        )

    def _add(self, sample: Sample, place: int) -> None:
        spans = 2 * sample.traces["count"].item(place)
        self._budget.spend(1, _WRITTEN_SAMPLES * spans)
        self._written += spans
        if self._written > MAX_SPANS:
            raise QueryError(f"the answer would have too many spans: the limit is {MAX_SPANS:,}")
        self.traces.append(orjson.Fragment(orjson.dumps(self._spans.trace(sample, place))))
