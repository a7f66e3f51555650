"""What really happened in a finished episode, found by playing its record again. It holds the answer."""

import math
from collections.abc import Sequence
from pathlib import Path

from incident_env.catalog.loader import Catalog, open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.console.json_values import Json
from incident_env.console.replay.episodes import unwell
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.episode.briefing import is_raw
from incident_env.episode.episode import Episode
from incident_env.episode.moves import action_of
from incident_env.episode.records import Record
from incident_env.episode.resolution import incident_of
from incident_env.errors import EpisodeOver, InputError
from incident_env.incidents.answer import Incident, plan_of
from incident_env.incidents.placement import Placement
from incident_env.telemetry.vitals import status, vitals
from incident_env.version import WORLD_VERSION
from incident_env.world.scene import Scene

PRELUDE_MOMENTS = 12
COURSE_POINTS = 300

_CHARTED = ("error_rate", "latency_p99_ms", "cpu_pct", "memory_pct")
_CHOSEN = set(Arguments.model_fields) - {"salt", "catalog"}  # a record's own path is never opened


def story_of(record: Record, catalog: Path | None) -> Json | None:
    """Times are seconds from the page. None if the record does not play here as it did then."""
    if record.withheld or record.world_version != WORLD_VERSION or record.arguments.get("salt_hash"):
        return None
    if is_raw(record.briefing_data):  # Its cause is no fault of the engine's, and the record names it.
        return None
    try:
        chosen = {name: value for name, value in record.arguments.items() if name in _CHOSEN}
        arguments = Arguments.parse(**chosen, catalog=catalog)
        episode, step_ticks = Episode(arguments, record.seed), []
        for step in record.steps:
            episode.step(step.played())
            step_ticks.append(episode.scene.tick)
    except (InputError, EpisodeOver, KeyError):
        return None
    if episode.briefing.message != record.briefing or episode.result != record.result:
        return None
    incident = incident_of(arguments, record.seed)
    paged, components = incident.scene, incident.scene.system.components.values()
    return {
        "calls": [(caller.name, callee.name) for caller in components for callee in caller.dependencies],
        **_faults(incident, open_catalog(catalog), episode.briefing.data["action_types"]),
        "prelude": _prelude(incident),
        "steps_at_s": [(tick - paged.tick) * TICK_S for tick in step_ticks],
        "course": _course(
            episode.scene, paged.tick, _worth_charting(incident, episode.briefing.data["alerts"])
        ),
    }


def _faults(incident: Incident, catalog: Catalog, offered: Sequence[str]) -> Json:
    scene = incident.scene
    names, faults = list(scene.system.components), array(incident.simulation.world.faults)
    onsets_s = {names[fault["service"]]: float(fault["start_s"]) - scene.now_s for fault in faults[::-1]}
    causes = [
        _cause(cause, scene, catalog, offered) | {"onset_s": onsets_s[cause.service.name]}
        for cause in incident.causes
    ]
    first = names[faults["service"][0]]
    passed = None if causes else {"service": first, "onset_s": onsets_s[first]}
    decoys = sorted(onsets_s.keys() - {first, *(cause["service"] for cause in causes)})
    return {"causes": causes, "passed": passed, "decoys": decoys}


def _cause(cause: Placement, scene: Scene, catalog: Catalog, offered: Sequence[str]) -> Json:
    mechanism, components = catalog.mechanism(cause.shape.fault_type), list(scene.system.components.values())
    edited_s = scene.service(cause.service, "edited_s", cause.seat)
    return {
        "service": cause.service.name,
        "fault_type": mechanism.name,
        "summary": mechanism.summary,
        "signature": mechanism.signature,
        "seat": cause.seat.name.lower(),
        "changed_s": edited_s - scene.now_s if cause.seat in (Seat.REVISION, Seat.CONFIG) else None,
        "victim": cause.host.name if cause.host is not cause.service else None,
        "intermittent": cause.shape.flaps,
        "plan": [action_of(move, components, offered) for move in plan_of(cause)],
    }


def _prelude(incident: Incident) -> list[Json]:
    """Health from just before the onset until just before the page."""
    paged, faults = incident.scene, array(incident.simulation.world.faults)
    first = max(int(faults["start_s"][0] / TICK_S) - 1, 1)
    stride = max(math.ceil((paged.tick - first) / PRELUDE_MOMENTS), 1)
    components = paged.system.components
    return [
        {
            "at_s": (tick - paged.tick) * TICK_S,
            "health": unwell({name: status(paged, each, tick) for name, each in components.items()}),
        }
        for tick in range(first, paged.tick, stride)
    ]


def _worth_charting(incident: Incident, alerts: Sequence[Json]) -> list[str]:
    """Where users felt it, the causes, and whom those burdened."""
    alerting = [alert["service"] for alert in alerts]
    struck = [each.name for cause in incident.causes for each in (cause.service, cause.host)]
    return list(dict.fromkeys([*alerting[:1], *struck])) or [incident.scene.system.entries[0].component.name]


def _course(scene: Scene, paged_tick: int, services: Sequence[str]) -> Json:
    ticks = range(1, scene.tick + 1, math.ceil(scene.tick / COURSE_POINTS))
    gauges = {name: [vitals(scene, scene.system.components[name], at) for at in ticks] for name in services}
    return {
        "at_s": [(tick - paged_tick) * TICK_S for tick in ticks],
        "figures": {
            figure: [(name, [getattr(each, figure) for each in series]) for name, series in gauges.items()]
            for figure in _CHARTED
        },
    }
