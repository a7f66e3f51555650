"""The alerts that Prometheus's rules are firing, one by one and in their groups."""

from functools import reduce
from typing import Any
from urllib.parse import quote_plus

from incident_env.backends.alertmanager.silences import Silences
from incident_env.backends.alertmanager.wire import Clock, all_accept, checked, filters
from incident_env.backends.forms import Form
from incident_env.backends.prometheus.alerting import rules_of
from incident_env.backends.prometheus.rules import firing
from incident_env.backends.prometheus.storage import Storage
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import Labels
from incident_env.backends.registry import PROMETHEUS
from incident_env.kube.visit import Visit

RECEIVER, GROUPED_BY = "on-call", "alertname"

_VALID_MS = 240_000  # Prometheus sends each alert again before this has passed.
_TRUE = ("", "true", "1", "yes", "ok", "y", "on", "selected", "checked", "t", "enabled")


def alerts(visit: Visit, silences: Silences, clock: Clock, form: Form) -> list[dict[str, Any]]:
    wanted, receiver = filters(form.all("filter")), Matcher("", form.text("receiver") or RECEIVER, True)
    if not (
        checked(receiver, "failed to parse receiver param: ").accepts(RECEIVER) and PROMETHEUS.is_up(visit)
    ):
        return []
    storage, active, found = Storage(visit.cluster), silences.active(), []
    for rule in rules_of(visit.cluster):
        for labels, since_ms, _ in firing(visit, rule, storage):
            silenced_by = sorted(each.id for each in active if all_accept(each.matchers, labels))
            if (
                all_accept(wanted, labels)
                and form.text("silenced" if silenced_by else "active").lower() in _TRUE
            ):
                state = "suppressed" if silenced_by else "active"
                found.append(
                    {
                        "annotations": {"summary": rule.summary},
                        "endsAt": clock.text(storage.now_ms + _VALID_MS),
                        "fingerprint": _fingerprint(labels),
                        "receivers": [{"name": RECEIVER}],
                        "startsAt": clock.text(since_ms),
                        "status": {"inhibitedBy": [], "silencedBy": silenced_by, "state": state},
                        "updatedAt": clock.text(storage.now_ms),
                        "generatorURL": f"{PROMETHEUS.url}/graph?g0.expr={quote_plus(rule.query)}&g0.tab=1",
                        "labels": labels,
                    }
                )
    return sorted(found, key=lambda each: str(each["fingerprint"]))


def groups(listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def place(alert: dict[str, Any]) -> tuple[object, ...]:
        labels = alert["labels"]
        return "job" not in labels, labels.get("job", ""), len(labels), [*labels.items()]

    return [
        {
            "alerts": sorted((each for each in listed if each["labels"][GROUPED_BY] == name), key=place),
            "labels": {GROUPED_BY: name},
            "receiver": {"name": RECEIVER},
        }
        for name in sorted({each["labels"][GROUPED_BY] for each in listed})
    ]


def _fingerprint(labels: Labels) -> str:
    """The 64-bit FNV-1a hash that Prometheus takes of a set of labels."""
    text = b"".join(part.encode() + b"\xff" for pair in sorted(labels.items()) for part in pair)
    hashed = reduce(lambda hashed, byte: (hashed ^ byte) * 0x100000001B3 % 2**64, text, 0xCBF29CE484222325)
    return f"{hashed:016x}"
