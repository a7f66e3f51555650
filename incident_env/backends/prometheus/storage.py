"""The history as series. Nothing is stored: a selector's samples are derived from frames when read."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from incident_env.backends.prometheus.alerting import rules_of
from incident_env.backends.prometheus.client_metrics import CLIENT_FAMILIES
from incident_env.backends.prometheus.counters import ticks_to_count
from incident_env.backends.prometheus.family import Family, Reading, Rows, allows, source_of
from incident_env.backends.prometheus.kafka_metrics import KAFKA_FAMILIES
from incident_env.backends.prometheus.objective_metrics import OBJECTIVE_FAMILIES
from incident_env.backends.prometheus.pod_metrics import POD_FAMILIES
from incident_env.backends.prometheus.request_metrics import request_families
from incident_env.backends.prometheus.service_metrics import SERVICE_FAMILIES
from incident_env.backends.prometheus.state_metrics import STATE_FAMILIES, StateFamily
from incident_env.backends.prometheus.states import read_states
from incident_env.backends.prometheus.store_metrics import store_families
from incident_env.backends.prometheus.subjects import subjects_of
from incident_env.backends.prometheus.targets import Scraper, Target, roster_of
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import (
    NAME,
    Integers,
    Labels,
    Samples,
    Vector,
    merged,
    nothing,
    stacked,
)
from incident_env.engine.state import TICK_S
from incident_env.kube.cluster import Cluster
from incident_env.world.packaging import packaging_of
from incident_env.world.past import OLDEST_TICK
from incident_env.world.system import Component, System

SCRAPE_MS = int(1000 * TICK_S)
ALERTS = "ALERTS"


@lru_cache(maxsize=64)
def families_of(system: System) -> dict[str, list[Family | StateFamily]]:
    families: dict[str, list[Family | StateFamily]] = {}
    every: list[Family | StateFamily] = [*request_families(system.conventions), *store_families(system)]
    every += [*POD_FAMILIES, *SERVICE_FAMILIES, *KAFKA_FAMILIES, *STATE_FAMILIES, *OBJECTIVE_FAMILIES]
    every += CLIENT_FAMILIES
    for family in every:
        families.setdefault(family.name, []).append(family)
    return families


@lru_cache(maxsize=256)
def _services(system: System, scraper: Scraper) -> list[tuple[Component, Labels]]:
    return [(each, scraper.of_service(packaging_of(system), each)) for each in system.components.values()]


class Storage:
    """For one request, during which the world stands still. Every target is scraped at every tick."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self._roster = cluster, roster_of(cluster)
        self._tick, self._start_ms = cluster.scene.tick, 1000 * cluster.scene.start_unix_s
        self.now_ms = self._start_ms + SCRAPE_MS * self._tick

    def __call__(self, matchers: tuple[Matcher, ...], start_ms: int, end_ms: int, budget: Budget) -> Samples:
        ticks = self.ticks(start_ms, end_ms)
        first, last, times_ms = (
            ticks.start,
            ticks.stop - 1,
            self._start_ms + SCRAPE_MS * np.arange(ticks.start, ticks.stop),
        )
        families = self._families(matchers) if len(times_ms) else ()
        parts = [self.read(family, matchers, first, last, budget) for family in families]
        if len(times_ms) and allows(matchers, {NAME: ALERTS}):
            parts += self._alerts(matchers, times_ms, budget)
        return Samples(times_ms, stacked(parts) if parts else nothing(len(times_ms)))

    def ticks(self, start_ms: int, end_ms: int) -> range:
        """The scrapes that are retained, from the last one at or before the start."""
        first, last = (min((at_ms - self._start_ms) // SCRAPE_MS, self._tick) for at_ms in (start_ms, end_ms))
        return range(max(first, OLDEST_TICK), last + 1)

    def offered(self) -> list[Family | StateFamily]:
        """The families that some service has, whether or not it has a sample of them."""
        system = self.cluster.scene.system
        return [
            family
            for _, families in sorted(families_of(system).items())
            for family in families
            if isinstance(family, StateFamily)
            or any(family.applies(self.cluster, each) for each in system.components.values())
        ]

    def names(self) -> list[str]:
        return sorted({ALERTS, *(family.name for family in self.offered())})

    def _alerts(self, matchers: Sequence[Matcher], times_ms: Integers, budget: Budget) -> Iterator[Vector]:
        def read(inner: tuple[Matcher, ...], start_ms: int, end_ms: int, own: Budget) -> Samples:
            return self(inner, start_ms, end_ms, budget)  # The query that asks for alerts pays for the rules.

        for rule in rules_of(self.cluster):
            if allows(matchers, {"alertname": rule.name}):
                found = rule.alerts(read, times_ms)
                labels = [{NAME: ALERTS, "alertstate": "firing"} | each for each in found.labels]
                chosen = [all(each.accepts(own.get(each.name, "")) for each in matchers) for own in labels]
                present = found.present & np.array(chosen, np.bool_)[:, None]
                yield Vector(labels, found.sources, np.ones(present.shape), present).pruned()

    def _families(self, matchers: Sequence[Matcher]) -> Iterator[Family | StateFamily]:
        by_name = families_of(self.cluster.scene.system)
        named = matchers[0] == Matcher(NAME, matchers[0].value)
        for name in [matchers[0].value] if named else by_name:
            yield from (
                each for each in by_name.get(name, ()) if allows(matchers, each.labels | {NAME: name})
            )

    def targets(
        self,
        family: Family,
        matchers: Sequence[Matcher],
        first: int,
        last: int,
        among: Sequence[Component] = (),
    ) -> list[Target]:
        """Of all services, unless they are to be `among` some."""
        services = _services(self.cluster.scene.system, family.scraper)
        return [
            target
            for component, labels in [services[each.index] for each in among] or services
            if allows(matchers, labels) and family.applies(self.cluster, component)
            for target in self._roster.targets(self.cluster, family.scraper, component)
            if target.first_tick <= last and first <= target.last_tick and allows(matchers, target.labels)
        ]

    def read(
        self, family: Family | StateFamily, matchers: Sequence[Matcher], first: int, last: int, budget: Budget
    ) -> Vector:
        matchers = [matcher for matcher in matchers if matcher.name != NAME]
        budget.spend(len(self.cluster.scene.system.components), 0)
        if isinstance(family, StateFamily):
            subjects = subjects_of(self.cluster, self._roster, family.kind, first)
            return read_states(family, subjects, matchers, range(first, last + 1), budget)
        targets = self.targets(family, matchers, first, last)
        return self.read_targets(family, targets, matchers, range(first, last + 1), budget)

    def read_targets(
        self, family: Family, targets: list[Target], matchers: Sequence[Matcher], asked: range, budget: Budget
    ) -> Vector:
        if not targets:
            return nothing(len(asked))
        needed = asked if family.type == "gauge" else ticks_to_count(targets, asked[0], asked[-1])
        # The past is simulated for every service, however few are asked about.
        budget.spend(len(targets) + len(self.cluster.scene.system.components), len(needed))
        rows = family.read(Reading(self.cluster, targets, matchers, asked, needed, budget))
        series = _labelled(family, rows)
        # Matchers have been put to the labels that a series has, and not yet to those that it lacks.
        if wanted := {each.name for each in matchers if not each.accepts("")} - targets[0].labels.keys():
            series.present[[not wanted <= labels.keys() for labels in series.labels]] = False
        names = [target.pod.name for target in targets if target.pod]
        return merged(series.pruned()) if len(set(names)) < len(names) else series.pruned()  # one came back


def _labelled(family: Family, rows: Rows) -> Vector:
    labels, sources, previous = [], [], None
    for target, own in zip(rows.targets, rows.labels, strict=True):
        if target is not previous:
            shared, previous = {NAME: family.name, **family.labels, **target.labels}, target
            source = source_of(target.component, family.look)
        labels.append(shared | own)
        sources.append(source)
    return Vector(labels, sources, rows.values, rows.present)
