"""What a running program does to the physics and says in its log, and when."""

import math
from collections.abc import Iterator
from itertools import count

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.kube.api.objects import Key, labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.volumes import ZONE
from incident_env.kube.software.settings import effects_of, number
from incident_env.kube.state.runs import ContainerRun, Line, PodRun
from incident_env.kube.state.software import NEIGHBOURS, Effect, Process
from incident_env.world.inputs import Pull
from incident_env.world.names import mark

MOST_LATENESS = 0.3
COLLECTION_SHARE = 0.12  # of a Go program's CPU at the usual GOGC of 100. It grows as that falls.


def take_effect(cluster: Cluster, run: PodRun, container: ContainerRun) -> None:
    """A container that does not listen has none."""
    process = container.process if container.listening else None
    effects = [_timed(cluster, process, each) for each in effects_of(process)] if process else []
    zone = labels_of(cluster.machines[run.node].registration).get(ZONE) if effects else ""
    effects = [each for each in effects if each.zone in ("", zone)]
    pulls = (*_pulls(cluster, run, effects), *_collecting(run, process)) if process else ()
    cluster.set_pulls((run.key, container.name), pulls)
    _say(cluster, container, effects)
    _burden_node(cluster, run, container, tuple(each for each in effects if each.on == NEIGHBOURS))
    if (ends_s := min((each.until_s for each in effects if each.period_s), default=math.inf)) < math.inf:
        cluster.agenda.at(ends_s + 1.0, _come_again, (run.key, container.name))


def pulls_of(
    effect: Effect, service: int, slot: int = NONE, call: int = NONE, share: float = 1.0
) -> list[Pull]:
    timing = effect.since_s, effect.ramp_s, call, effect.until_s
    return [Pull(lever, size * share, service, slot, *timing) for lever, size in effect.levers]


def _timed(cluster: Cluster, process: Process, effect: Effect) -> Effect:
    """With the times of its present or its next spell."""
    if effect.period_s:  # It keeps to the clock, whenever its process began.
        first_s = max(effect.since_s, 0.0)
        due = max(math.floor((cluster.now_s - first_s) / effect.period_s), 0)
        starts_s = (
            first_s + (turn + _lateness(cluster, effect, turn)) * effect.period_s for turn in count(due)
        )
        since_s = next(each for each in starts_s if each + effect.lasts_s > cluster.now_s)
        return effect._replace(since_s=since_s, until_s=since_s + effect.lasts_s)
    since_s = cluster.now_s if effect.since_s == -math.inf else max(effect.since_s, process.listens_s)
    until_s = process.listens_s + effect.first_s if effect.first_s else math.inf
    return effect._replace(since_s=since_s + effect.after_s, until_s=until_s)


def _lateness(cluster: Cluster, effect: Effect, turn: int) -> float:
    """Of one spell, as a share of the period. All of a service's pods agree on it."""
    return MOST_LATENESS * mark(cluster.scene.key, f"spell {turn} of {effect.period_s}") / 2.0**63


def _come_again(cluster: Cluster, source: tuple[Key, str]) -> None:
    if run := cluster.runs.get(source[0]):
        take_effect(cluster, run, next(each for each in run.containers if each.name == source[1]))


def _pulls(cluster: Cluster, run: PodRun, effects: list[Effect]) -> Iterator[Pull]:
    own = run.component
    for effect in effects:
        if effect.on >= 0:
            callee = cluster.scene.system.by_index[effect.on]
            call = own.dependencies[callee][0] if own and callee in own.dependencies else NONE
            # Each of a service's pods does its part of what the service does.
            yield from pulls_of(effect, effect.on, NONE, call, 1.0 / own.spec.replicas if own else 1.0)
        elif own and effect.on == NONE:
            yield from pulls_of(effect, own.index, run.slot)


def _collecting(run: PodRun, process: Process) -> Iterator[Pull]:
    own = run.component
    if (
        own
        and process.application
        and own.spec.runtime == "go"
        and (target := number(process, "GOGC", 100.0)) < 100.0
    ):
        yield Pull(Lever.CPU_WORK, COLLECTION_SHARE * (100.0 / max(target, 1.0) - 1.0), own.index, run.slot)


def _say(cluster: Cluster, container: ContainerRun, effects: list[Effect]) -> None:
    saying = {each.says: max(each.since_s, cluster.now_s) for each in effects if each.says}
    said = {line.text for line in container.lines if line.until_s == math.inf}
    if saying or said:
        lines = (
            line._replace(until_s=cluster.now_s)
            if line.until_s == math.inf and line.text not in saying
            else line
            for line in container.lines
        )
        container.lines = (
            *lines,
            *(Line(at_s, text, True, math.inf) for text, at_s in saying.items() if text not in said),
        )


def _burden_node(cluster: Cluster, run: PodRun, container: ContainerRun, own: tuple[Effect, ...]) -> None:
    machine, source = cluster.machines[run.node], (run.key, container.name)
    if own or source in machine.burdens:
        others = {key: effects for key, effects in machine.burdens.items() if key != source}
        machine.burdens = others | ({source: own} if own else {})
        for key in machine.pods:
            if component := cluster.runs[key].component:
                cluster.stale[component.index] = None
