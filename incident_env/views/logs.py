"""A sample of a service's latest log lines: what it has noticed, among its ordinary traffic."""

from collections.abc import Callable
from functools import lru_cache
from string import Formatter

from incident_env.catalog.runtime import MESSAGE_FIELDS, Condition
from incident_env.engine.harm import slow_above_s
from incident_env.engine.history import USUAL
from incident_env.engine.latency import quantile_s
from incident_env.engine.noise import LOG_STREAMS
from incident_env.engine.pods import FIRST_BACKOFF_S, LONGEST_BACKOFF_S
from incident_env.engine.state import TICK_S, Failure
from incident_env.telemetry.conditions import Notice, notices
from incident_env.telemetry.gauges import QUIET_RATE, Gauges
from incident_env.telemetry.quirks import quirks
from incident_env.telemetry.sight import lacks, peak_tick
from incident_env.telemetry.vitals import vitals
from incident_env.views.health import release
from incident_env.world.dates import date_and_time
from incident_env.world.draws import Draws
from incident_env.world.names import setting
from incident_env.world.scene import Scene
from incident_env.world.system import Component

SAMPLE_LINES = 10
RECENT_RELEASE_S = 3600  # a start this recent is still in the log

# The status of a failed request: by the service's own trouble, or else by what its calls ran into.
_STATUSES: dict[Condition, int] = {
    "throttled": 429,
    "bad_timestamp": 401,
    "queue_full": 503,
    "call_throttled": 429,
    "call_denied": 401,
    "call_timeout": 504,
    "call_refused": 502,
    "call_handshake": 502,
}
_STARTED: Notice = ("started", {})
_CHRONIC: Notice = ("chronic", {})

_Draw = Callable[[], float]
_Timed = tuple[float, Notice]


def log_lines(scene: Scene, component: Component) -> list[str]:
    if lacks(scene, component, "logs"):
        return []
    tick = scene.tick
    draw = Draws(scene.key, LOG_STREAMS + tick * len(scene.system.components) + component.index).share
    now, latest = vitals(scene, component, tick), release(scene, component)
    templates, fixed_fields = log_style(component, scene.sight.held_out_wordings)
    noticed = [notice for notice in notices(scene, component, tick) if notice[0] in templates]
    if now.ready:
        odd = [quirk for quirk in quirks(scene, component, now) if quirk[0] in templates]
        timed = _earlier(scene, component, draw) + _serving(scene, component, now, noticed, odd, draw)
    else:
        timed = _starting(scene, component, now.restarts // max(now.replicas, 1), noticed, draw)
    if latest["age_s"] < RECENT_RELEASE_S:
        released_s = scene.now_s - latest["age_s"]
        timed = [(released_s + draw(), _STARTED), *(line for line in timed if line[0] > released_s + 1)]

    progress = min(5 + tick // 2, 99)  # of background work
    usual_fields = fixed_fields | {
        "version": latest["version"],
        "setting": setting(scene, component),
        "pct": progress,
    }
    lines = []
    for at_s, (condition, own_fields) in timed:
        if wordings := templates.get(condition):
            fields = usual_fields | own_fields
            fields["date"], fields["time"] = date_and_time(scene, at_s)
            fields["id"] = number = 10_000 + int(90_000 * draw())
            lines.append(wordings[number % len(wordings)] % fields)
    return lines


def _earlier(scene: Scene, component: Component, draw: _Draw) -> list[_Timed]:
    """In a lull, what it noticed at the worst moment is still in the log."""
    if not (tick := peak_tick(scene, component)):
        return []
    noticed = notices(scene, component, tick)
    return [
        ((tick - 1 + (place + draw()) / len(noticed)) * TICK_S, each) for place, each in enumerate(noticed)
    ]


def _serving(
    scene: Scene, component: Component, now: Gauges, noticed: list[Notice], odd: list[Notice], draw: _Draw
) -> list[_Timed]:
    """Every notice, twice if there are few, and requests for the rest, over the last tick."""
    sample = [_CHRONIC, *(noticed + odd) * (2 if len(noticed) + len(odd) <= 3 else 1)]
    if now.tls_error_rate < now.request_rate:
        status = 503 if now.failures & Failure.SHED else failed_status(noticed)
        sample += _requests(scene, component, SAMPLE_LINES - len(sample), status, draw)
    sample.sort(key=lambda _: draw())
    gap_s = TICK_S / len(sample)
    first_s = scene.now_s + now.clock_offset_s - TICK_S  # by the process's own clock
    return [(first_s + gap_s * (place + draw()), notice) for place, notice in enumerate(sample)]


def failed_status(noticed: list[Notice]) -> int:
    conditions = {condition for condition, _ in noticed}
    return next((code for condition, code in _STATUSES.items() if condition in conditions), 500)


def _starting(
    scene: Scene, component: Component, crashes: int, noticed: list[Notice], draw: _Draw
) -> list[_Timed]:
    """One pod's latest starts, as far apart as its back-off has kept them."""
    timed: list[_Timed] = []
    at_s = scene.now_s - TICK_S * (0.5 + 0.5 * draw())
    for crash in range(crashes, max(crashes - SAMPLE_LINES // 2, 0), -1):
        timed[:0] = [(at_s, _STARTED), *((at_s + 1 + draw(), notice) for notice in noticed)]
        at_s -= component.spec.start_s + min(FIRST_BACKOFF_S * 2.0 ** min(crash - 2, 9), LONGEST_BACKOFF_S)
    return timed


def _requests(scene: Scene, component: Component, count: int, failed_with: int, draw: _Draw) -> list[Notice]:
    """Requests drawn from the same distributions that the metrics describe."""
    tick, history, factor = scene.tick, scene.history, scene.system.objectives.latency_factor
    served = [
        (endpoint.name, frame, slow_above_s(history.operation(USUAL, endpoint.index).latency_s, factor))
        for endpoint in component.endpoints
        if (frame := history.operation(tick, endpoint.index)).rate >= QUIET_RATE
    ]
    if not served:
        return []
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
def log_style(component: Component, held_out: bool) -> tuple[dict[Condition, list[str]], dict[str, object]]:
    """Each wording inside its runtime's line, as a %-format, and the fields that a notice need not carry."""
    runtime = component.runtime
    templates: dict[Condition, list[str]] = {}
    for condition, wordings in (
        runtime.wordings | runtime.held_out if held_out else runtime.wordings
    ).items():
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
    endpoint = max(component.endpoints, key=lambda op: (op.spec.writes, op.spec.cpu_ms))
    fields: dict[str, object] = dict.fromkeys(MESSAGE_FIELDS, "-")
    return templates, fields | {
        "service": component.name,
        "code": component.spec.code,
        "operation": endpoint.name,
    }
