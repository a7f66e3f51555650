"""A sampled trace in Jaeger's JSON, with OpenTelemetry's names for the tags."""

from typing import Any, NamedTuple

from incident_env.backends.jaeger.sampling import Sample, trace_id
from incident_env.backends.prometheus.targets import roster_of
from incident_env.catalog.conditions import STATUSES, Condition
from incident_env.catalog.fields import QUEUES, STORES
from incident_env.engine.state import NONE, TICK_S
from incident_env.engine.tables import rows_of
from incident_env.kube.cluster import Cluster
from incident_env.telemetry.spans import Span
from incident_env.telemetry.wording import peer_fields
from incident_env.world.names import version
from incident_env.world.system import Component, Endpoint

Tags = dict[str, str | int | bool]

_TYPES = {str: "string", int: "int64", bool: "bool"}
_ODD = 0x9E3779B97F4A7C15


class Side(NamedTuple):
    """The span of a request at its caller, or the one at its callee."""

    operation: str
    start_us: int
    duration_us: int
    tags: Tags
    component: Component
    slot: int


def call_name(callee: Endpoint) -> str:
    """Of the span at the caller."""
    return f"{callee.component.name} {callee.name}"


def _takes_messages(callee: Endpoint) -> bool:
    return callee.component.spec.kind == "broker" or callee.component.spec.runtime in ("kafka", "rabbitmq")


def kind_of(callee: Endpoint, *, at_callee: bool) -> str:
    if callee.component.spec.kind in QUEUES:
        return "consumer" if at_callee else "producer"
    return "server" if at_callee else "producer" if _takes_messages(callee) else "client"


class Spans:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._scene = cluster, cluster.scene
        self._roster = roster_of(cluster)

    def trace(self, sample: Sample, place: int) -> dict[str, Any]:
        key, tick, first, count = sample.traces[place].item()
        requests = [Span(*row) for row in rows_of(sample.requests[first : first + count])]
        name, spans, processes = trace_id(key, tick), [], dict[tuple[Component, int], str]()
        for row, request in enumerate(requests, first):
            parent = requests[max(request.parent, 0)]
            own_ids = _span_id(request, 0), _span_id(request, 1)
            parent_ids = _span_id(parent, 1), own_ids[0] if request.parent != NONE else ""
            for at_callee in (False, True):
                if (sample.at_callee if at_callee else sample.at_caller)[row]:
                    side = self.side(tick, request, parent, at_callee=at_callee)
                    process = processes.setdefault((side.component, side.slot), f"p{len(processes) + 1}")
                    spans.append(self._span(name, own_ids[at_callee], parent_ids[at_callee], side, process))
        described = {
            process: {"serviceName": component.name, "tags": _listed(self.process(component, slot, tick))}
            for (component, slot), process in processes.items()
        }
        return {"traceID": name, "spans": spans, "processes": described, "warnings": None}

    def side(self, tick: int, request: Span, parent: Span, *, at_callee: bool) -> Side:
        endpoints, tick_us = self._scene.system.endpoints, tick_start_us(self._scene.start_unix_s, tick)
        callee, caller = endpoints[request.operation], endpoints[parent.operation].component
        spec, package = callee.component.spec, self._cluster.site.packages[callee.component]
        tags: Tags = {"span.kind": kind_of(callee, at_callee=at_callee)}
        if not at_callee:
            tags |= {"peer.service": callee.component.name, "net.peer.port": package.port}
        if spec.kind in STORES or _takes_messages(callee):
            tags["db.system" if spec.kind in STORES else "messaging.system"] = spec.runtime
        elif spec.kind not in QUEUES and (at_callee or (request.arrived and not request.timed_out)):
            tags["http.status_code"] = _status(request)
        handed_over = spec.kind in QUEUES and request.arrived
        if request.error if at_callee else request.timed_out or (request.error and not handed_over):
            tags |= {"error": True, "otel.status_code": "ERROR"}
            if not at_callee:
                tags["otel.status_description"] = self._complaint(tick, request, caller, parent.slot)
        if at_callee:
            start_us, duration_us = round(1e6 * request.arrived_s), round(1e6 * request.duration_s)
            return Side(callee.name, tick_us + start_us, duration_us, tags, callee.component, request.slot)
        start_us, duration_us = round(1e6 * request.sent_s), round(1e6 * request.caller_s)
        return Side(call_name(callee), tick_us + start_us, duration_us, tags, caller, parent.slot)

    def process(self, component: Component, slot: int, tick: int) -> Tags:
        tags: Tags = {"k8s.namespace.name": self._cluster.site.packages[component].namespace}
        for pod in reversed(self._roster.pods(self._cluster, component)):
            if pod.slot == slot and pod.created_s < tick * TICK_S <= pod.deleted_s:
                release = version(self._scene, component, pod.revision)
                return tags | {
                    "k8s.node.name": pod.node,
                    "k8s.pod.name": pod.name,
                    "service.version": release,
                }
        return tags

    def _complaint(self, tick: int, request: Span, caller: Component, slot: int) -> str:
        """The words that the caller's log has for such a failure."""
        scene, peer = self._scene, self._scene.system.endpoints[request.operation].component.index
        if request.timed_out:
            return "deadline exceeded"
        if request.condition == Condition.POOL_EMPTY and not request.arrived:
            return "no connection was free in the pool"
        assert scene.tenancy
        dialled = scene.tenancy.dialled(caller, slot, peer, (tick - 1) * TICK_S + request.sent_s)
        if dialled and dialled.reply and not request.arrived:
            return dialled.reply
        is_own = request.condition != NONE and not (
            request.arrived and request.condition >= Condition.CALL_DENIED
        )
        return str(
            peer_fields(scene, peer, request.condition if is_own else Condition.CALL_FAILED, request.key)[
                "reply"
            ]
        )

    def _span(self, trace: str, name: str, parent: str, side: Side, process: str) -> dict[str, Any]:
        return {
            "traceID": trace,
            "spanID": name,
            "operationName": side.operation,
            "references": [{"refType": "CHILD_OF", "traceID": trace, "spanID": parent}] if parent else [],
            "startTime": side.start_us,
            "duration": side.duration_us,
            "tags": _listed(side.tags),
            "logs": [],
            "processID": process,
            "warnings": None,
        }


def tick_start_us(start_unix_s: int, tick: int) -> int:
    return (start_unix_s + (tick - 1) * int(TICK_S)) * 10**6


def _status(request: Span) -> int:
    if not request.error:
        return 200
    return 500 if request.condition == NONE else STATUSES[request.condition]


def _span_id(request: Span, side: int) -> str:
    return f"{(2 * request.key + side) * _ODD % 2**64:016x}"


def _listed(tags: Tags) -> list[dict[str, Any]]:
    return [{"key": key, "type": _TYPES[type(value)], "value": value} for key, value in tags.items()]
