"""The endpoints that list the alerting rules, and the alerts that come from evaluating them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from incident_env.backends.prometheus.alerting import Rule, rules_of
from incident_env.backends.prometheus.parameters import Parameters, invalid
from incident_env.backends.prometheus.queries import in_order
from incident_env.backends.prometheus.storage import SCRAPE_MS, Storage
from incident_env.backends.promql.values import Labels
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp

_REMEMBERED_TICKS = 240  # in which an alert's beginning is looked for


def firing(visit: Visit, rule: Rule, storage: Storage) -> Iterator[tuple[Labels, int, float]]:
    """Each of a rule's alerts, with the time at which it began and its value."""
    # Nothing was wrong in the past, so an alert's beginning is looked for in the scene's own ticks.
    times_ms = storage.now_ms + SCRAPE_MS * np.arange(-min(visit.scene.tick, _REMEMBERED_TICKS), 1)
    found = rule.alerts(storage, times_ms)
    for row in np.flatnonzero(found.present[:, -1]).tolist():
        quiet = np.flatnonzero(~found.present[row])
        since_ms = times_ms.item(quiet[-1] + 1 if len(quiet) else 0)
        yield in_order(found.labels[row]), since_ms, found.values.item(row, -1)


def _firing(visit: Visit, rule: Rule, storage: Storage) -> list[dict[str, Any]]:
    return [
        {
            "labels": labels,
            "annotations": {"summary": rule.summary},
            "state": "firing",
            "activeAt": timestamp(visit.scene, visit.scene.now_s - (storage.now_ms - since_ms) / 1000),
            "value": np.format_float_scientific(value, trim="-"),
        }
        for labels, since_ms, value in firing(visit, rule, storage)
    ]


def alerts(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    return {"alerts": [alert for rule in rules_of(visit.cluster) for alert in _firing(visit, rule, storage)]}


def rules(visit: Visit, storage: Storage, parameters: Parameters) -> dict[str, Any]:
    if (kind := parameters.text("type").lower()) not in ("", "alert", "record"):
        raise invalid("type", f'not supported value "{kind}"')
    evaluated = {"evaluationTime": 0.0, "lastEvaluation": timestamp(visit.scene, visit.scene.now_s)}
    described = [
        {
            "state": "firing" if (active := _firing(visit, rule, storage)) else "inactive",
            "name": rule.name,
            "query": rule.query,
            "duration": 0,
            "labels": rule.labels,
            "annotations": {"summary": rule.summary},
            "alerts": active,
            "health": "ok",
            **evaluated,
            "type": "alerting",
        }
        for rule in rules_of(visit.cluster)
        if kind != "record"
    ]
    group = {"name": "objectives", "file": "/etc/prometheus/alert.rules", "rules": described}
    return {"groups": [group | {"interval": SCRAPE_MS // 1000, "limit": 0} | evaluated]}
