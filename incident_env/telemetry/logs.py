"""A sample of a service's latest log lines: what it has noticed, among its ordinary traffic."""

from functools import lru_cache
from string import Formatter

from incident_env.catalog.runtime import MESSAGE_FIELDS, Condition
from incident_env.engine.frames import GroupFrame, OperationFrame
from incident_env.engine.history import USUAL
from incident_env.engine.latency import quantile_s
from incident_env.engine.state import TICK_S, Failure
from incident_env.incidents.draws import Draws
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.conditions import Notice, notices
from incident_env.telemetry.health import release
from incident_env.telemetry.names import date_and_time, setting
from incident_env.telemetry.vitals import QUIET_RATE, is_slow, vitals

SAMPLE_LINES = 10
RECENT_RELEASE_S = 3600  # a start this recent is still in the log

_LOG_STREAM = 1 << 32
_STATUS = {Failure.THROTTLED: 429, Failure.BAD_TIMESTAMP: 401, Failure.QUEUE_FULL: 503, Failure.SHED: 503}
_BLANK_FIELDS: dict[str, object] = dict.fromkeys(MESSAGE_FIELDS, "-")

_Template = tuple[str, tuple[str, ...]]  # a %-format, and the fields that fill it


def log_lines(scene: Scene, component: Component) -> list[str]:
    tick = scene.tick
    draws = Draws(scene.key, _LOG_STREAM * (1 + component.index) + tick)
    now, templates = vitals(scene, component, tick), _templates(component)
    latest = release(scene, component)
    noticed = [notice for notice in notices(scene, component, tick) if notice.condition in templates]
    if now.ready:
        sample = _mix(scene, component, now, noticed, draws)
    else:
        sample = [Notice("started", {}), *noticed] * min(max(now.restarts, 1) * now.count, SAMPLE_LINES // 2)

    # Lines carry the process's own idea of the time.
    gap_s = TICK_S / SAMPLE_LINES
    first_s = scene.now_s + now.clock_offset_s - gap_s * len(sample)
    timed = [(first_s + gap_s * (place + draws.share()), notice) for place, notice in enumerate(sample)]
    if latest["age_s"] < RECENT_RELEASE_S:
        timed.insert(0, (scene.now_s - latest["age_s"], Notice("started", {})))

    usual_fields = _usual_fields(scene, component, latest["version"])
    lines = []
    for at_s, (condition, own_fields) in timed:
        if wordings := templates.get(condition):
            template, names = draws.choice(wordings)
            fields = usual_fields | own_fields
            fields["date"], fields["time"] = date_and_time(scene, at_s)
            fields["id"] = 10_000 + draws.below(90_000)
            lines.append(template % tuple([fields[name] for name in names]))
    return lines


def _usual_fields(scene: Scene, component: Component, version: str) -> dict[str, object]:
    """For a wording that mentions something which its notice does not carry."""
    endpoint = next((op for op in component.endpoints if op.spec.writes), component.endpoints[0])
    return _BLANK_FIELDS | {
        "service": component.name,
        "version": version,
        "code": component.spec.code,
        "setting": setting(scene, component),
        "operation": endpoint.name,
        "pct": min(5 + scene.tick // 2, 99),
    }


def _mix(
    scene: Scene, component: Component, now: GroupFrame, noticed: list[Notice], draws: Draws
) -> list[Notice]:
    """Every notice at least once, and requests for the rest, in a random order."""
    sample = [Notice("chronic", {}), *noticed * (2 if len(noticed) <= 3 else 1)]
    served = [
        (endpoint.name, frame, scene.history.operation(USUAL, endpoint.index).latency_s)
        for endpoint in component.endpoints
        if (frame := scene.history.operation(scene.tick, endpoint.index)).rate >= QUIET_RATE
    ]
    if served and not now.failures & Failure.HANDSHAKE:
        failed_with = next((code for failure, code in _STATUS.items() if now.failures & failure), 500)
        for _ in range(SAMPLE_LINES - len(sample)):
            sample.append(_request(scene, *draws.choice(served), failed_with, draws))
    return sorted(sample, key=lambda _: draws.share())


def _request(
    scene: Scene, operation: str, frame: OperationFrame, usual_s: float, failed_with: int, draws: Draws
) -> Notice:
    latency_s = quantile_s(frame.latency_s, frame.spread_s, draws.share())
    fields = {"operation": operation, "ms": round(latency_s * 1000), "status": 200}
    if draws.share() < frame.error:
        return Notice("request_failed", fields | {"status": failed_with})
    return Notice("request_slow" if is_slow(scene, latency_s, usual_s) else "request", fields)


@lru_cache(maxsize=4096)
def _templates(component: Component) -> dict[Condition, list[_Template]]:
    """Each wording inside its runtime's line. %-formats are several times quicker to fill than `str.format`."""
    runtime = component.runtime
    templates: dict[Condition, list[_Template]] = {}
    for condition, wordings in runtime.wordings.items():
        for wording in wordings:
            level, _, message = wording.partition(" ")
            line = runtime.line.replace("{level}", runtime.levels.get(level, level)).replace(
                "{message}", message
            )
            parts = list(Formatter().parse(line))
            text = "".join(
                literal.replace("%", "%%") + ("%s" if name else "") for literal, name, _, _ in parts
            )
            names = tuple(name for _, name, _, _ in parts if name)
            templates.setdefault(condition, []).append((text, names))
    return templates
