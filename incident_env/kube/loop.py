"""Time in a cluster. Controllers run when an object changes or a timer is due, and physics on every tick."""

from incident_env.catalog.conditions import Condition
from incident_env.collector import collector_paused
from incident_env.engine.pods import DIES_AFTER_S
from incident_env.engine.state import TICK_S
from incident_env.kube import watchers
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers import garbage, nodes
from incident_env.kube.inputs import push_inputs
from incident_env.kube.kubelet import pods
from incident_env.kube.kubelet.containers import end
from incident_env.kube.kubelet.machines import set_power
from incident_env.kube.scheduler.scheduling import schedule
from incident_env.kube.scrapes import scrape
from incident_env.kube.state.agenda import Reconcile
from incident_env.kube.state.machines import CONTROLLER_MANAGER, SCHEDULER
from incident_env.kube.state.runs import Line
from incident_env.kube.state.software import Exit
from incident_env.pacing import give_way
from incident_env.world.inputs import Report

# Controllers can be set against each other. What they leave unfinished waits for the next tick.
WORK_PER_OBJECT, LEAST_WORK = 8, 2000

_DAEMONS: dict[Reconcile, str] = {
    schedule: SCHEDULER,
    **dict.fromkeys(
        (*watchers.RECONCILERS.values(), garbage.collect, garbage.finalize, nodes.evict), CONTROLLER_MANAGER
    ),
}


def settle(cluster: Cluster) -> None:
    """Do all that is to be done at this instant."""
    if cluster.settling:  # A pod's own script has written something, and the outer call will come to it.
        return
    news, agenda, host = cluster.store.news, cluster.agenda, cluster.machines[cluster.control_plane]
    cluster.settling = True
    try:
        for _ in range(LEAST_WORK + WORK_PER_OBJECT * len(cluster.runs)):
            while news:
                watchers.hear(cluster, news.popleft())
            if not agenda.queue:
                return
            reconcile, key = work = next(iter(agenda.queue))
            del agenda.queue[work]
            if (daemon := _DAEMONS.get(reconcile)) and host.units[daemon] is not None:
                agenda.parked[work] = None
            else:
                reconcile(cluster, key)
                give_way()
        while news:
            watchers.hear(cluster, news.popleft())
        for reconcile, key in agenda.queue:
            agenda.at(cluster.now_s + TICK_S, reconcile, key)
        agenda.queue.clear()
    finally:
        cluster.settling = False


@collector_paused()
def advance(cluster: Cluster, ticks: int) -> None:
    agenda = cluster.agenda
    for _ in range(ticks):
        end_s = cluster.now_s + TICK_S
        cluster.disturbances.clear()
        while (due_s := agenda.next_s()) < end_s:
            cluster.now_s = max(due_s, cluster.now_s)
            agenda.ring(cluster.now_s)
            settle(cluster)
        push_inputs(cluster)
        cluster.now_s = end_s
        for report in cluster.physics.tick():
            _hear(cluster, report)
        agenda.ring(end_s)
        if agenda.queue or cluster.store.news:
            settle(cluster)
        scrape(cluster)


def _hear(cluster: Cluster, report: Report) -> None:
    if not (key := cluster.seats.get(report.service, {}).get(report.slot)):
        return
    run = cluster.runs[key]
    machine, run.slow = cluster.machines[run.node], report.slow
    if report.node_down or not machine.up:
        set_power(cluster, machine, up=not report.node_down)
    elif report.last_words is not None and (container := run.application):
        died_s = max(cluster.now_s - TICK_S + DIES_AFTER_S, container.started_s)
        container.lines = (*container.lines, Line(died_s, report.last_words))
        starved = report.last_words is Condition.OUT_OF_MEMORY
        end(cluster, run, container, Exit(died_s, 137, "OOMKilled") if starved else Exit(died_s, 1), None)
    cluster.agenda.wake(pods.sync, key)
