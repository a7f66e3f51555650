"""For each action on a service: the move that it comes down to, what it reads back, and how that is worded.

A remedy reports what it did, never whether that was right.
"""

from collections.abc import Callable
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.rules.moves import NEXT, REMEDY_TICKS, Look, Move, Verb
from incident_env.rules.table import QUOTA
from incident_env.telemetry.sight import lacks
from incident_env.views import delivery, listings, streams, text
from incident_env.views.changes import changes
from incident_env.views.clients import clients
from incident_env.views.health import health, release
from incident_env.views.logs import log_lines
from incident_env.views.metrics import dashboard
from incident_env.views.stores import activity
from incident_env.views.text import Data
from incident_env.views.traces import traces
from incident_env.world.scene import Scene
from incident_env.world.system import Component


class Meaning(NamedTuple):
    move: Move  # on no service yet
    read: Callable[[Scene, Component], Data]
    write: Callable[[Data], str]


def _look(look: Look) -> Move:
    return Move(Verb.LOOK.value, aspect=look.value)


def _change(field: Spec, value: float = NEXT) -> Move:
    return Move(Verb.CHANGE.value, aspect=field.value, value=value)


def _logs(scene: Scene, component: Component) -> Data:
    data = {"service": component.name, "lines": log_lines(scene, component)}
    return data | {"uncollected": True} if lacks(scene, component, "logs") else data


def _done(scene: Scene, component: Component) -> Data:
    return {"service": component.name}


def _replacement(scene: Scene, component: Component) -> Data:
    tick, frames = scene.tick, array(scene.history.frames.groups)
    generation, count = frames["generation"].item, frames["count"].item
    groups = range(component.groups.start, component.groups.stop)
    replaced = [
        count(tick, each) for each in groups if generation(tick, each) > generation(tick - REMEDY_TICKS, each)
    ]
    return {"service": component.name, "pods_replaced": sum(replaced)}


def _rollback(scene: Scene, component: Component) -> Data:
    data, latest = _replacement(scene, component), release(scene, component)
    blocked = latest["previous"] and not data["pods_replaced"] and component.spec.deployed_by
    return data | {"version": latest["version"]} | ({"blocked_by": blocked} if blocked else {})


def _spec(scene: Scene, component: Component, field: Spec) -> float:
    return float(array(scene.world.services)["spec"][component.index, field])


def _scaling(scene: Scene, component: Component) -> Data:
    quota = round(QUOTA * array(scene.world.services)["usual_replicas"].item(component.index))
    return {
        "service": component.name,
        "replicas": round(_spec(scene, component, Spec.REPLICAS)),
        "quota": quota,
    }


def _shedding(scene: Scene, component: Component) -> Data:
    return {"service": component.name, "shed_pct": round(100 * _spec(scene, component, Spec.SHED), 1)}


_SHEDDING = "{service} now refuses {shed_pct}% of its requests.".format_map

MEANINGS = {
    "check_health": Meaning(_look(Look.HEALTH), health, text.health_text),
    "check_metrics": Meaning(_look(Look.METRICS), dashboard, text.metrics_text),
    "read_logs": Meaning(_look(Look.LOGS), _logs, text.logs_text),
    "read_traces": Meaning(_look(Look.TRACES), traces, text.traces_text),
    "list_changes": Meaning(_look(Look.CHANGES), changes, text.changes_text),
    "list_clients": Meaning(_look(Look.CLIENTS), clients, text.clients_text),
    "check_lag": Meaning(_look(Look.LAG), streams.lag, listings.lag_text),
    "inspect_partitions": Meaning(_look(Look.PARTITIONS), streams.partitions, listings.partitions_text),
    "describe_group": Meaning(_look(Look.GROUP), streams.group, listings.group_text),
    "read_dead_letters": Meaning(_look(Look.DEAD_LETTERS), streams.dead_letters, listings.dead_letters_text),
    "list_schemas": Meaning(_look(Look.SCHEMAS), streams.schemas, listings.schemas_text),
    "list_runs": Meaning(_look(Look.RUNS), delivery.runs, listings.runs_text),
    "read_audit_log": Meaning(_look(Look.AUDIT), delivery.audit_log, listings.audit_text),
    "run_db_query": Meaning(_look(Look.QUERY), activity, text.query_text),
    "restart_service": Meaning(_change(Spec.PROCESS), _replacement, text.restart_text),
    "rollback_deployment": Meaning(_change(Spec.REVISION), _rollback, text.rollback_text),
    "revert_config": Meaning(_change(Spec.CONFIG), _replacement, text.revert_text),
    "failover": Meaning(_change(Spec.NODE), _replacement, text.failover_text),
    "scale_service": Meaning(
        _change(Spec.REPLICAS),
        _scaling,
        "Set the replicas of {service} to {replicas}, of a quota of {quota}.".format_map,
    ),
    "shed_load": Meaning(_change(Spec.SHED), _shedding, _SHEDDING),
    "restore_load": Meaning(_change(Spec.SHED, 0.0), _shedding, _SHEDDING),
    "rotate_secret": Meaning(_change(Spec.CREDENTIAL), _done, "Issued {service} new credentials.".format_map),
    "kill_queries": Meaning(
        _change(Spec.QUERIES), _done, "Ended the open transactions of {service}.".format_map
    ),
    "expand_disk": Meaning(_change(Spec.DISK), _done, "Doubled the disk of {service}.".format_map),
    "skip_offset": Meaning(_change(Spec.OFFSET), _done, "Moved {service} past one message.".format_map),
    "evict_member": Meaning(
        _change(Spec.MEMBERS), _done, "Removed any idle members of {service}.".format_map
    ),
    "revert_schema": Meaning(
        _change(Spec.SCHEMA), _done, "{service} writes with its previous schema.".format_map
    ),
    "rollback_workflow": Meaning(_change(Spec.REVISION), _rollback, text.rollback_text),
    "pin_action": Meaning(
        _change(Spec.PIN), _done, "Pinned {service} to its last reviewed commit.".format_map
    ),
    "isolate_runner": Meaning(
        _change(Spec.HOSTS), _done, "Replaced the newest hosts of {service}.".format_map
    ),
    "clear_cache": Meaning(_change(Spec.CONTENTS), _done, "Emptied {service}.".format_map),
}
SURVEYS: dict[str, Callable[[Scene], Data]] = {
    "list_changes": changes,
    "check_lag": streams.lag,
    "read_audit_log": delivery.audit_log,
}
