"""The view behind each kind of look: what it reads, and how that is worded."""

from collections.abc import Callable
from typing import NamedTuple

from incident_env.catalog.vocabulary import Look
from incident_env.views import delivery, listings, streams, text
from incident_env.views.changes import changes
from incident_env.views.clients import clients
from incident_env.views.health import health
from incident_env.views.logs import logs
from incident_env.views.metrics import dashboard
from incident_env.views.stores import activity
from incident_env.views.text import Data
from incident_env.views.traces import traces


class View(NamedTuple):
    read: Callable[..., Data]  # from a scene and a component; a survey needs only the scene
    write: Callable[[Data], str]


VIEWS: dict[int, View] = {
    Look.HEALTH: View(health, text.health_text),
    Look.METRICS: View(dashboard, text.metrics_text),
    Look.LOGS: View(logs, text.logs_text),
    Look.QUERY: View(activity, text.query_text),
    Look.TRACES: View(traces, text.traces_text),
    Look.CHANGES: View(changes, text.changes_text),
    Look.CLIENTS: View(clients, text.clients_text),
    Look.LAG: View(streams.lag, listings.lag_text),
    Look.PARTITIONS: View(streams.partitions, listings.partitions_text),
    Look.GROUP: View(streams.group, listings.group_text),
    Look.DEAD_LETTERS: View(streams.dead_letters, listings.dead_letters_text),
    Look.SCHEMAS: View(streams.schemas, listings.schemas_text),
    Look.RUNS: View(delivery.runs, listings.runs_text),
    Look.AUDIT: View(delivery.audit_log, listings.audit_text),
}
