"""Kafka as its own tools show it: lag, partitions, groups, dead letters and schemas."""

import math
from typing import Any

import numpy as np

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.tables import array
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.vitals import vitals
from incident_env.views.clients import senders
from incident_env.views.health import MAX_PODS_SHOWN
from incident_env.world.names import pod_name, template_hash, trait
from incident_env.world.pods import name_in
from incident_env.world.scene import Scene
from incident_env.world.system import Component

PARTITIONS = 12  # of each topic
RECORDS_PER_POLL = 500
DELIVERIES = 5  # of a message, before it is a dead letter
REBALANCE_S = 8.0


def lag(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """Of one queue, of a broker's, or of all; the furthest behind first."""
    among = scene.system.components.values() if component is None else [component, *component.dependencies]
    rows: list[dict[str, Any]] = []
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
                    "taken_rate": round(scene.service(queue, "served"), 1),
                }
            )
    rows.sort(key=lambda row: -int(row["lag_s"]))
    return {"service": component.name if component else "all", "queues": rows}


def partitions(scene: Scene, broker: Component) -> dict[str, Any]:
    groups, now = scene.group_frames(broker, scene.tick), vitals(scene, broker, scene.tick)
    lagging = max(each.replicas_behind for each in groups)
    refused = sum(each.rate * _share(each, Condition.UNDER_REPLICATED) for each in groups)  # writes a second
    behind = max(lagging, 1.0 - now.ready / max(now.replicas, 1))
    topics = [
        {
            "topic": _topic(endpoint.name),
            "partitions": PARTITIONS,
            "under_replicated": round(PARTITIONS * behind),
            "message_rate": round(scene.operation(scene.tick, endpoint.index).rate, 1),
            "usual_message_rate": round(scene.operation(USUAL, endpoint.index).rate, 1),
        }
        for endpoint in broker.endpoints
    ]
    return {
        "service": broker.name,
        "brokers_up": now.ready,
        "topic_count": len(topics) + round(max(each.extra_topics for each in groups)),
        "isr_shrinks_per_min": math.ceil(4 * PARTITIONS * len(topics) * lagging if lagging else 60 * refused),
        "topics": topics,
    }


def group(scene: Scene, consumer: Component) -> dict[str, Any]:
    now, groups = vitals(scene, consumer, scene.tick), scene.group_frames(consumer, scene.tick)
    names = [
        name_in(scene, consumer, groups, place, slot)
        for place, each in enumerate(groups)
        for slot in range(each.first_slot, each.first_slot + min(each.ready, MAX_PODS_SHOWN))
    ]
    rebalancing = max(_share(each, Condition.REBALANCING) for each in groups)
    idle = max(each.unread_partitions for each in groups)
    held = round(PARTITIONS * idle)
    polled = max(
        round(RECORDS_PER_POLL * min(each.poll_size for each in groups if each.count or each is groups[0])), 1
    )

    def member(name: str, owned: int, idle_s: float) -> dict[str, Any]:
        return {"member": name, "partitions": owned, "last_poll_s": round(idle_s), "max_poll_records": polled}

    members = []
    for ordinal, name in enumerate(names):
        idle_s = 4 * trait(scene, "poll", consumer.name, ordinal, scene.tick)
        members.append(member(name, len(range(ordinal, PARTITIONS - held, len(names))), idle_s))
    lag_s = _lag_s(scene, consumer, now)
    if held:  # a pod of an earlier generation that never left
        zombie = pod_name(scene, consumer, template_hash(scene, consumer, groups, 0), 0, -1)
        members.append(member(zombie, held, lag_s / idle))
    unsettled = trait(scene, "rebalance", consumer.name, scene.tick) < rebalancing
    stuck = max(_share(each, Condition.STUCK_MESSAGE) for each in groups)
    return {
        "service": consumer.name,
        "state": "Empty" if not members else "PreparingRebalance" if unsettled else "Stable",
        "rebalances_per_min": math.ceil(60 * rebalancing / REBALANCE_S),
        "deliveries_of_oldest": 1 + round(stuck * lag_s / 2) + max(each.restarts for each in groups),
        "members": sorted(members, key=lambda row: row["member"]),
    }


def dead_letters(scene: Scene, consumer: Component) -> dict[str, Any]:
    """By producer. There are always a few."""
    now, rows = vitals(scene, consumer, scene.tick), []
    groups = scene.group_frames(consumer, scene.tick)
    unreadable = any(each.failed and _share(each, Condition.UNREADABLE) >= each.failed / 2 for each in groups)
    for producer, calls in senders(scene.system, consumer).items():
        frames = [scene.call(scene.tick, call) for call in calls]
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
    edited_s, system = array(scene.wiring.services)["edited_s"], scene.system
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
    reverts = scene.service(writer, "spec", Spec.SCHEMA)
    return max(3 + int(20 * trait(scene, "schema", writer.name) - reverts), 1)


def _topic(operation: str) -> str:
    return operation.split()[-1]


def _share(group: GroupFrame, condition: Condition) -> float:
    return float(group.shares[condition]) if group.conditions >> condition & 1 else 0.0
