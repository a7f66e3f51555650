"""Kafka as its own tools show it: lag, partitions, groups, dead letters and schemas."""

from typing import Any

import numpy as np

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.history import USUAL
from incident_env.engine.tables import array
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.vitals import vitals
from incident_env.views.clients import senders
from incident_env.views.health import MAX_PODS_SHOWN
from incident_env.world.names import pod_names, template_hash, trait
from incident_env.world.scene import Scene
from incident_env.world.system import Component

PARTITIONS = 12  # of each topic
RECORDS_PER_POLL = 500
DELIVERIES = 5  # of a message, before it is a dead letter
REBALANCE_S = 8.0


def lag(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """Of one queue, of a broker's, or of all; the furthest behind first."""
    among = scene.system.components.values() if component is None else [component, *component.dependencies]
    served, rows = array(scene.world.services)["served"], []
    for queue in among:
        if queue.spec.kind in QUEUES:
            now = vitals(scene, queue, scene.tick)
            rows.append(
                {
                    "service": queue.name,
                    "lag_s": _lag_s(scene, queue, now),
                    "objective_s": round(queue.spec.lag_objective_s),
                    "queued_messages": now.queued_messages,
                    "arriving_rate": now.request_rate,
                    "taken_rate": round(served.item(queue.index), 1),
                }
            )
    rows.sort(key=lambda row: -int(row["lag_s"]))
    return {"service": component.name if component else "all", "queues": rows}


def partitions(scene: Scene, broker: Component) -> dict[str, Any]:
    behind, now = _lever(scene, broker, Lever.REPLICA_LAG), vitals(scene, broker, scene.tick)
    behind = max(behind, 1.0 - now.ready / max(now.replicas, 1))
    topics = [
        {
            "topic": _topic(endpoint.name),
            "partitions": PARTITIONS,
            "under_replicated": round(PARTITIONS * behind),
            "message_rate": round(scene.history.operation(scene.tick, endpoint.index).rate, 1),
            "usual_message_rate": round(scene.history.operation(USUAL, endpoint.index).rate, 1),
        }
        for endpoint in broker.endpoints
    ]
    return {
        "service": broker.name,
        "brokers_up": now.ready,
        "topic_count": len(topics) + round(_lever(scene, broker, Lever.TOPICS)),
        "isr_shrinks_per_min": round(4 * PARTITIONS * len(topics) * _lever(scene, broker, Lever.REPLICA_LAG)),
        "topics": topics,
    }


def group(scene: Scene, consumer: Component) -> dict[str, Any]:
    now, groups = vitals(scene, consumer, scene.tick), scene.history.groups(scene.tick, consumer.groups)
    template, generation = template_hash(scene, consumer, groups, 0), groups[0].generation
    rebalancing = _lever(scene, consumer, Lever.REBALANCING)
    idle = _lever(scene, consumer, Lever.IDLE_MEMBERS)
    held = round(PARTITIONS * idle)
    polled = max(round(RECORDS_PER_POLL * (1.0 - _lever(scene, consumer, Lever.FETCH_CUT))), 1)
    live = min(now.ready, MAX_PODS_SHOWN)
    members = [
        {
            "member": name,
            "partitions": len(range(ordinal, PARTITIONS - held, live)),
            "last_poll_s": round(4 * trait(scene, "poll", consumer.name, ordinal, scene.tick)),
            "max_poll_records": polled,
        }
        for ordinal, name in enumerate(pod_names(scene, consumer, template, 0, generation, live))
    ]
    lag_s = _lag_s(scene, consumer, now)
    if held:  # a pod of an earlier generation that never left
        (stray,) = pod_names(scene, consumer, template, 0, generation + 97, 1)
        members.append(
            {
                "member": stray,
                "partitions": held,
                "last_poll_s": round(lag_s / idle),
                "max_poll_records": polled,
            }
        )
    unsettled = trait(scene, "rebalance", consumer.name, scene.tick) < rebalancing
    stuck = _lever(scene, consumer, Lever.STUCK)
    return {
        "service": consumer.name,
        "state": "Empty" if not members else "PreparingRebalance" if unsettled else "Stable",
        "rebalances_per_min": round(60 * rebalancing / REBALANCE_S),
        "deliveries_of_oldest": 1 + round(stuck * lag_s / 2) + now.restarts // max(now.replicas, 1),
        "members": sorted(members, key=lambda member: str(member["member"])),
    }


def dead_letters(scene: Scene, consumer: Component) -> dict[str, Any]:
    """By producer. There are always a few."""
    now, rows = vitals(scene, consumer, scene.tick), []
    unreadable = _lever(scene, consumer, Lever.UNREADABLE)
    for producer, calls in senders(scene.system, consumer).items():
        frames = [scene.history.call(scene.tick, call) for call in calls]
        at_fault = unreadable and any(frame.request_size for frame in frames)
        failing = 60 * sum(frame.sent for frame in frames) * now.error_rate / DELIVERIES
        chronic = int(3 * trait(scene, "dead", consumer.name, producer.name))
        rows.append(
            {
                "service": producer.name,
                "schema_version": _schema_version(scene, producer),
                "unreadable_per_min": chronic + round(failing if at_fault else 0),
                "failed_per_min": round(0 if unreadable else failing),
            }
        )
    return {"service": consumer.name, "producers": rows}


def schemas(scene: Scene, registry: Component) -> dict[str, Any]:
    edited_s, system = array(scene.world.services)["edited_s"], scene.system
    writes = {
        (link.callee.name, link.caller.component)
        for link in system.links
        if link.callee.component.spec.kind == "broker"
    }
    rows: list[dict[str, Any]] = [
        {
            "subject": f"{_topic(topic)}-value",
            "service": writer.name,
            "version": _schema_version(scene, writer),
            "age_s": round(scene.now_s - edited_s.item(writer.index, Spec.SCHEMA)),
        }
        for topic, writer in writes
    ]
    return {
        "service": registry.name,
        "schemas": sorted(rows, key=lambda row: (row["age_s"], row["subject"], row["service"])),
    }


def shown_lag_s(queued_messages: Any, rate: Any, usual_rate: Any) -> Any:
    """The engine's `lag_s`, but of a dashboard's rounded figures, so that it agrees with those beside it."""
    return queued_messages / np.maximum(np.maximum(rate, usual_rate), 0.1)


def _lag_s(scene: Scene, queue: Component, now: Gauges) -> int:
    usual = vitals(scene, queue, USUAL)
    return round(float(shown_lag_s(now.queued_messages, now.request_rate, usual.request_rate)))


def _schema_version(scene: Scene, writer: Component) -> int:
    reverts = array(scene.world.services)["spec"].item(writer.index, Spec.SCHEMA)
    return max(3 + int(20 * trait(scene, "schema", writer.name) - reverts), 1)


def _topic(operation: str) -> str:
    return operation.split()[-1]


def _lever(scene: Scene, component: Component, lever: Lever) -> float:
    return float(array(scene.world.groups)["levers"][component.groups, lever].max())
