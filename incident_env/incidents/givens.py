"""The standing weaknesses that an outage needs, applied to a world that has found its usual state."""

import math

from incident_env.catalog.mechanism import Given
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import World
from incident_env.engine.tables import array
from incident_env.world.system import Component

FEWEST_THREADS = 4


def set_up(world: World, component: Component, given: Given) -> None:
    service, calls = array(world.services)[component.index], array(world.calls)
    group = array(world.groups)[service["first_group"]]
    own = [call for each in component.dependencies.values() for call in each]
    if given.retries is not None:
        calls["retries"][own] = given.retries
    if given.patience:
        calls["timeout_s"][own] = given.patience * calls["usual_s"][own]
    if given.pool:
        service["pool"] = given.pool
    if given.spare_threads:
        in_use = group["threads"] * service["threads"]
        service["threads"] = max(math.ceil(given.spare_threads * in_use), FEWEST_THREADS)
    if given.autoscaled:
        spec = service["spec"]
        spec[Spec.AUTOSCALE_CPU] = group["cpu"]
        spec[Spec.AUTOSCALE_MIN], spec[Spec.AUTOSCALE_MAX] = 1, 2 * spec[Spec.REPLICAS]
