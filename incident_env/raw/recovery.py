"""Whether a repair lasts: users stay well when left alone, and do as well under trial as a healthy twin's."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array
from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, annotations_of, with_metadata, with_spec
from incident_env.kube.cluster import Cluster
from incident_env.kube.desired import workload_named
from incident_env.kube.server import writes
from incident_env.raw.incident import WELL_TICKS, driver_of, fork, hurt_ticks

HEALED_BY_TICK = 32  # A container's back-off and a file's delay together take less.
DRAINED_BY_TICK = 120  # for a queue that is working off its backlog
ROLLOUT_TICKS, SETTLING_TICKS, PEAK_TICKS = 20, 28, 8
PEAK = 1.15  # times the traffic
SLACK = 0.005  # share of users' requests that may be harmed beyond the twin's
ROUTE_SLACK = 0.01  # more, of one route's, which its objective allows at any time
LOOSENESS = 1.5  # times the twin's


def stays_well(cluster: Cluster, well_ticks: int = WELL_TICKS) -> bool:
    """It runs on for as long as it takes to tell. One bad tick alone is the weather's."""
    clock, groups = array(cluster.scene.wiring.clock)[0], driver_of(cluster).simulation
    well, backlog = 0, float("inf")
    for passed in range(DRAINED_BY_TICK + well_ticks):
        loop.advance(cluster, 1)
        well = 0 if hurt_ticks(cluster) > (well > 0) else well + 1
        if well >= well_ticks and not hurt_ticks(cluster):
            return True
        if not well and passed >= HEALED_BY_TICK:
            before, backlog = backlog, float(array(groups.world.groups)["backlog"].sum())
            if clock["last_failing_tick"] == clock["tick"] or backlog >= before:
                return False
    return False


def lasts(cluster: Cluster, healthy: Callable[[], Cluster], rolled: Sequence[str] = ()) -> bool:
    """The twin is only made if users are harmed at all."""
    tick, own = cluster.scene.tick, [*_trials(cluster, rolled)]
    if max(own) <= SLACK:
        return True
    twin = fork(healthy())
    loop.advance(twin, tick - twin.scene.tick)
    return all(
        share <= LOOSENESS * usual + SLACK for share, usual in zip(own, _trials(twin, rolled), strict=True)
    )


def users_rate(cluster: Cluster) -> float:
    operations = array(cluster.scene.wiring.operations)
    return float(operations["offered"][operations["entry"]].sum())


def _trials(cluster: Cluster, rolled: Sequence[str]) -> Iterator[float]:
    """The share of users' requests that are harmed while Deployments roll, and then at a peak on new pods.

    Some roll alone first, since the harm of one is lost in that of all. Then the worst route's share counts.
    """
    for service in rolled:
        _roll(cluster, filter(None, [workload_named(cluster, cluster.scene.system.components[service])]))
        loop.advance(cluster, ROLLOUT_TICKS)
        yield max(max(harmed_shares(cluster, ROLLOUT_TICKS).values()) - ROUTE_SLACK, 0.0)
    old = list(cluster.runs)
    _roll(cluster, cluster.store.every(kinds.DEPLOYMENT))
    yield _harmed_share(cluster, ROLLOUT_TICKS)
    # Whatever is left goes at once, which any cluster would feel. So only what comes after counts.
    for key in old:
        if run := cluster.runs.get(key):
            writes.delete(cluster, kinds.POD, run.pod)
    loop.settle(cluster)
    loop.advance(cluster, SETTLING_TICKS)
    array(cluster.scene.wiring.clock)["traffic"] *= PEAK
    yield _harmed_share(cluster, PEAK_TICKS)


def _roll(cluster: Cluster, workloads: Iterable[Object]) -> None:
    for each in workloads:
        template = each["spec"]["template"]
        template = with_metadata(
            template, annotations={**annotations_of(template), "replaced-at": cluster.stamp()}
        )
        writes.change(cluster, kinds.BY_NAME[each["kind"]], with_spec(each, template=template), each)
    loop.settle(cluster)


def harmed_shares(cluster: Cluster, ticks: int) -> dict[int, float]:
    """Of each route's requests, over the latest ticks."""
    operations = array(cluster.scene.wiring.operations)
    lost = np.mean(driver_of(cluster).losses[-ticks:], axis=0) / TICK_S
    shares = lost / np.maximum(operations["offered"], 1e-9)
    return {each: float(shares[each]) for each in np.flatnonzero(operations["entry"]).tolist()}


def _harmed_share(cluster: Cluster, ticks: int) -> float:
    loop.advance(cluster, ticks)
    return float(sum(each.sum() for each in driver_of(cluster).losses[-ticks:])) / (
        users_rate(cluster) * ticks * TICK_S
    )
