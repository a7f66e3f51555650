"""Who holds a store's connections."""

import math

from incident_env.engine.frames import GroupFrame
from incident_env.incidents.scene import Scene
from incident_env.incidents.system import Component
from incident_env.telemetry.vitals import vitals


def connection_limit(store: Component, now: GroupFrame) -> int:
    return store.spec.threads * now.count


def leaked_by(scene: Scene, client: Component, store: Component, tick: int) -> int:
    """Connections to the store that a client has taken from its pool and never given back."""
    if client.pool_peer is not store:
        return 0
    now = vitals(scene, client, tick)
    return round(now.leaked_connections * client.spec.pool * now.ready)


def open_connections(scene: Scene, store: Component, now: GroupFrame, tick: int) -> int:
    own = math.ceil(now.threads * store.spec.threads * now.ready)
    leaked = sum(leaked_by(scene, client, store, tick) for client in store.clients)
    return min(own + leaked, store.spec.threads * now.ready)
