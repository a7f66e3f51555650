"""A sample of a service's latest log lines: what it has noticed, among its ordinary traffic."""

from collections.abc import Callable
from functools import lru_cache
from string import Formatter

from incident_env.catalog.runtime import MESSAGE_FIELDS, Condition
from incident_env.engine.harm import slow_above_s
from incident_env.engine.history import USUAL
from incident_env.engine.latency import quantile_s
from incident_env.engine.noise import LOG_STREAMS
from incident_env.engine.state import TICK_S, Failure
from incident_env.incidents.draws import Draws
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.conditions import Notice, notices
from incident_env.telemetry.gauges import QUIET_RATE, Gauges
from incident_env.telemetry.health import release
from incident_env.telemetry.names import date_and_time, setting
from incident_env.telemetry.vitals import vitals

SAMPLE_LINES = 10
RECENT_RELEASE_S = 3600  # a start this recent is still in the log

_STATUS = {Failure.THROTTLED: 429, Failure.BAD_TIMESTAMP: 401, Failure.QUEUE_FULL: 503, Failure.SHED: 503}
_STARTED: Notice = ("started", {})
_CHRONIC: Notice = ("chronic", {})


def log_lines(scene: Scene, component: Component) -> list[str]:
    tick = scene.tick
    draw = Draws(scene.key, LOG_STREAMS + tick * len(scene.system.components) + component.index).share
    now, latest = vitals(scene, component, tick), release(scene, component)
    templates, fixed_fields = _style(component)
    noticed = [notice for notice in notices(scene, component, tick) if notice[0] in templates]
    if now.ready:  # every notice, twice if there are few, and requests for the rest
        sample = [_CHRONIC, *noticed * (2 if len(noticed) <= 3 else 1)]
        sample += _requests(scene, component, now, SAMPLE_LINES - len(sample), draw)
        sample.sort(key=lambda _: draw())
    else:
        sample = [_STARTED, *noticed] * min(max(now.restarts, 1) * now.replicas, SAMPLE_LINES // 2)

    gap_s = TICK_S / SAMPLE_LINES
    first_s = scene.now_s + now.clock_offset_s - gap_s * len(sample)  # by the process's own clock
    times_s = [first_s + gap_s * (place + draw()) for place in range(len(sample))]
    if latest["age_s"] < RECENT_RELEASE_S:
        sample.insert(0, _STARTED)
        times_s.insert(0, scene.now_s - latest["age_s"] + draw())

    progress = min(5 + tick // 2, 99)  # of background work
    usual_fields = fixed_fields | {
        "version": latest["version"],
        "setting": setting(scene, component),
        "pct": progress,
    }
    lines = []
    for at_s, (condition, own_fields) in zip(times_s, sample, strict=True):
        if wordings := templates.get(condition):
            fields = usual_fields | own_fields
            fields["date"], fields["time"] = date_and_time(scene, at_s)
            fields["id"] = number = 10_000 + int(90_000 * draw())
            lines.append(wordings[number % len(wordings)] % fields)
    return lines


def _requests(
    scene: Scene, component: Component, now: Gauges, count: int, draw: Callable[[], float]
) -> list[Notice]:
    """Requests drawn from the same distributions that the metrics describe."""
    tick, history, factor = scene.tick, scene.history, scene.system.objectives.latency_factor
    served = [
        (endpoint.name, frame, slow_above_s(history.operation(USUAL, endpoint.index).latency_s, factor))
        for endpoint in component.endpoints
        if (frame := history.operation(tick, endpoint.index)).rate >= QUIET_RATE
    ]
    if not served or now.tls_error_rate == now.request_rate:
        return []
    failed_with = next((code for failure, code in _STATUS.items() if now.failures & failure), 500)
    requests: list[Notice] = []
    for _ in range(count):
        operation, frame, slow_s = served[int(draw() * len(served))]
        latency_s = quantile_s(frame.latency_s, frame.spread_s, draw())
        failed = draw() < frame.error
        fields = {
            "operation": operation,
            "ms": round(latency_s * 1000),
            "status": failed_with if failed else 200,
        }
        requests.append(
            ("request_failed" if failed else "request_slow" if latency_s > slow_s else "request", fields)
        )
    return requests


@lru_cache(maxsize=4096)
def _style(component: Component) -> tuple[dict[Condition, list[str]], dict[str, object]]:
    """Each wording inside its runtime's line, as a %-format, and the fields that a notice need not carry."""
    runtime = component.runtime
    templates: dict[Condition, list[str]] = {}
    for condition, wordings in runtime.wordings.items():
        for wording in wordings:
            level, _, message = wording.partition(" ")
            line = runtime.line.replace("{level}", runtime.levels.get(level, level)).replace(
                "{message}", message
            )
            parts = (
                text.replace("%", "%%") + (f"%({name})s" if name else "")
                for text, name, _, _ in Formatter().parse(line)
            )
            templates.setdefault(condition, []).append("".join(parts))
    endpoint = next((op for op in component.endpoints if op.spec.writes), component.endpoints[0])
    fields: dict[str, object] = dict.fromkeys(MESSAGE_FIELDS, "-")
    return templates, fields | {
        "service": component.name,
        "code": component.spec.code,
        "operation": endpoint.name,
    }
