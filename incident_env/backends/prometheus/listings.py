"""The endpoints that list names: series, labels, metadata and targets."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from incident_env.backends.forms import BadData
from incident_env.backends.prometheus.index import labels_of_all
from incident_env.backends.prometheus.parameters import Parameters, invalid, parsed
from incident_env.backends.prometheus.queries import in_order, note
from incident_env.backends.prometheus.storage import SCRAPE_MS, Storage
from incident_env.backends.promql.evaluator import evaluate
from incident_env.backends.promql.labelling import LABEL_NAME
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.syntax import Selector
from incident_env.backends.promql.values import NAME, Labels, Vector, without
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp

LISTED_MS = 900_000  # series are listed from the last 15 minutes of the time asked for
MAX_SELECTORS = 16


def series(visit: Visit, storage: Storage, parameters: Parameters) -> list[Labels]:
    if not parameters.all("match[]"):
        raise BadData("no match[] parameter provided")
    distinct = {tuple(sorted(labels.items())) for labels in _found(storage, parameters)}
    return [dict(labels) for labels in sorted(distinct)]


def label_names(visit: Visit, storage: Storage, parameters: Parameters) -> list[str]:
    return sorted({name for labels in _found(storage, parameters) for name in labels})


def label_values(name: str, visit: Visit, storage: Storage, parameters: Parameters) -> list[str]:
    if not LABEL_NAME.fullmatch(name):
        raise BadData(f'invalid label name: "{name}"')
    if name == NAME and not parameters.all("match[]"):
        return storage.names()
    return sorted({labels[name] for labels in _found(storage, parameters, name) if name in labels})


def _found(storage: Storage, parameters: Parameters, wanted: str = "") -> Iterable[Labels]:
    start_ms, end_ms = parameters.time_ms("start", 0), parameters.time_ms("end", storage.now_ms)
    start_ms = max(start_ms, min(end_ms, storage.now_ms) - LISTED_MS)
    if len(selectors := parameters.all("match[]")) > MAX_SELECTORS:
        raise invalid("match[]", f"too many selectors: the limit is {MAX_SELECTORS}")
    if not selectors:
        return labels_of_all(storage, start_ms, end_ms, wanted)
    budget, reads = Budget(), [*map(_matchers, selectors)]
    return [
        labels for matchers in reads for labels in storage(matchers, start_ms, end_ms, budget).series.labels
    ]


def _matchers(selector: str) -> tuple[Matcher, ...]:
    if not isinstance(node := parsed(selector, "match[]"), Selector):
        raise invalid("match[]", "parse error: expected a series selector")
    return node.matchers


def metadata(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    try:
        limit = int(parameters.text("limit") or -1)
    except ValueError:
        raise BadData("limit must be a number") from None
    entries = {
        family.name if family.type in ("gauge", "counter") else family.name.rpartition("_")[0]: [
            {"type": family.type, "help": family.help, "unit": ""}
        ]
        for family in storage.offered()
    }
    chosen = [name for name in entries if parameters.text("metric") in ("", name)]
    return {name: entries[name] for name in (chosen if limit < 0 else chosen[:limit])}


def targets(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    if parameters.text("state").lower() not in ("", "any", "active"):
        return {"activeTargets": [], "droppedTargets": []}
    up = evaluate(parse("up"), storage, np.array([storage.now_ms]))
    assert isinstance(up, Vector)
    note(visit, up.sources)
    scraped = zip(up.labels, up.values[:, 0].tolist(), strict=True)
    now = timestamp(visit.scene, visit.scene.now_s)
    active = [_target(without(labels, (NAME,)), bool(value), now) for labels, value in scraped]
    return {"activeTargets": active, "droppedTargets": []}


def _target(labels: Labels, up: bool, now: str) -> dict[str, Any]:
    address = labels["instance"]
    url = f"http://{address}/metrics"
    return {
        "discoveredLabels": {"__address__": address},
        "labels": in_order(labels),
        "scrapePool": labels["job"],
        "scrapeUrl": url,
        "globalUrl": url,
        "lastError": "" if up else f'Get "{url}": dial tcp {address}: connect: connection refused',
        "lastScrape": now,
        "lastScrapeDuration": 0.0,
        "health": "up" if up else "down",
        "scrapeInterval": f"{SCRAPE_MS // 1000}s",
        "scrapeTimeout": "10s",
    }
