"""A plan laid out on its system: every injection, with its place, its time and its sizes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from incident_env.aiops.plans import campaigns, kubernetes
from incident_env.aiops.plans.behaviors import BARE_FORM, INJECTED, Effect, effect_of, openings
from incident_env.aiops.plans.monitoring import Instruments, by_ratio, instruments_of
from incident_env.aiops.plans.plan import GENERATED, MAX_FAULTS, Campaign, Fault, Parameters, Plan, PlanError
from incident_env.aiops.plans.targets import Target, target_named
from incident_env.aiops.plans.times import spelled
from incident_env.catalog.fields import STORES
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Form
from incident_env.catalog.topology import Topology
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import TICK_S
from incident_env.errors import InputError, check_name, errors_in
from incident_env.files import FileError
from incident_env.incidents.reach import Place
from incident_env.incidents.systems.generator import generate_topology
from incident_env.raw.places import RawSite
from incident_env.world.draws import Draws, key_of
from incident_env.world.system import System

_SERVICE_WIDE = {Lever.TRAFFIC, Lever.DIRECT_LOAD, Lever.MESH_THREADS}


class Injection(NamedTuple):
    behavior: str
    target: Target
    start_s: float
    duration_s: float
    effect: Effect
    change: kubernetes.ClusterChange | None = None  # that a Kubernetes fault makes


class Schedule:
    """Making one checks the plan. A problem is a `PlanError`."""

    def __init__(self, plan: Plan, catalog: Path | None = None) -> None:
        self.plan, self.catalog = plan, open_catalog(catalog)
        if plan.duration < TICK_S:
            raise PlanError(f"duration: a plan lasts at least {spelled(TICK_S)}", "duration")
        key = key_of("site", plan.topology, plan.seed)
        self.instruments = instruments_of(plan.monitoring, key)
        self.traffic = plan.traffic * by_ratio(plan.traffic_range, Draws(key))
        with _blaming("topology"):
            self.topology = _with_step_logs(self._topology(key), self.instruments)
        with _blaming("replicas"):
            self.topology = _resized(self.topology, plan.replicas)
        self.site = None
        if kubernetes.needs_a_cluster(self.catalog, plan):
            if plan.duration > kubernetes.LONGEST_S:
                longest = spelled(kubernetes.LONGEST_S)
                raise PlanError(
                    f"duration: a plan with Kubernetes faults lasts at most {longest}", "duration"
                )
            self.site = RawSite(self.catalog, self.topology)
        self.system = self.site.system if self.site else System(self.catalog, self.topology, pod_by_pod=True)
        services = [Target(service) for service in self.system.components.values()]
        self.targets = {each.name: each for whole in services for each in whole.pods()}
        self.targets |= {each.name: each for each in services}
        self._openings = cache(self._find_openings)
        self.injections: list[Injection] = []
        self._faults: list[Fault] = []  # that the campaigns have drawn
        for index, fault in enumerate(plan.faults):
            self._add(fault, "faults", index)
        for index, campaign in enumerate(plan.campaigns):
            for fault in self._draw(campaign, index):
                self._faults.append(fault)
                self._add(fault, "campaigns", index)
        self.injections.sort(key=lambda injection: injection.start_s)

    def drawn_plan(self) -> Plan:
        """The same plan, and so the same data, with its campaigns written out as faults to edit."""
        return self.plan.model_copy(update={"faults": self.plan.faults + self._faults, "campaigns": []})

    def check(self, faults: list[Fault]) -> None:
        """Refuse behaviours that do not fit their targets, in words that need no plan's file."""
        for fault in faults:
            for behavior, parameters in fault.behaviors.items():
                with errors_in(behavior):
                    self._injection(behavior, parameters, self.target(fault.target), 0.0, fault.duration)

    def target(self, name: str) -> Target:
        return target_named(self.system, name)

    def _topology(self, key: int) -> Topology:
        if self.plan.topology != GENERATED or GENERATED in self.catalog.files()["topology"]:
            return self.catalog.topology(self.plan.topology)
        fewest, most = self.plan.services
        return generate_topology(key, fewest + key % (most - fewest + 1))

    def _ways(self, behavior: str, parameters: Parameters, target: Target) -> Sequence[object]:
        if self.site:
            return kubernetes.changes_at(self.catalog, self.site, behavior, parameters, target)
        return self._openings(behavior, target)

    def _find_openings(self, behavior: str, target: Target) -> list[tuple[Form, Place]]:
        ways = openings(self.catalog, self.system, behavior, target.service)
        return [way for way in ways if target.pod is None or _SERVICE_WIDE.isdisjoint(way[0].levers)]

    def _add(self, fault: Fault, *where: str | int) -> None:
        with _blaming(*where, "target"):
            target = self.target(fault.target)
        with _blaming(*where, "start"):
            starts_s = self.starts_s(fault)
        for behavior, parameters in fault.behaviors.items():
            with _blaming(*where, "behaviors", behavior):
                self.injections += [
                    self._injection(behavior, parameters, target, start_s, fault.duration)
                    for start_s in starts_s
                ]

    def _injection(
        self, behavior: str, parameters: Parameters, target: Target, start_s: float, duration_s: float
    ) -> Injection:
        """Its draws are its own, so that an edit to one fault changes no other."""
        if not self._ways(behavior, parameters, target):
            raise InputError(self._misfit(behavior, parameters, target))
        draws = Draws(key_of(self.plan.seed, behavior, target.name, start_s))
        if self.site:
            changes = kubernetes.changes_at(self.catalog, self.site, behavior, parameters, target)
            effect = Effect(BARE_FORM, Place(target.service), {}, {})
            return Injection(
                behavior, target, start_s, duration_s, effect, kubernetes.drawn_change(changes, draws)
            )
        effect = effect_of(self.system, behavior, parameters, target, self._openings(behavior, target), draws)
        lone = target.pod is None and effect.form.pods != "all"  # a canary, or a straggler
        return Injection(behavior, target.pods()[-1] if lone else target, start_s, duration_s, effect)

    def starts_s(self, fault: Fault) -> list[float]:
        plan, first_s = self.plan, self.plan.offset_s(fault.start)
        if first_s < 0.0:
            raise InputError(f"it is before the plan's own start, {plan.start:%Y-%m-%d %H:%M:%S}")
        every_s, times = fault.every or 0.0, fault.times or 1
        if every_s:
            last_s = plan.duration - (0.0 if fault.times else fault.duration)
            last_s = last_s if fault.until is None else min(last_s, plan.offset_s(fault.until))
            if fault.until is not None or not fault.times:
                times = min(int((last_s - first_s) // every_s) + 1, fault.times or MAX_FAULTS + 1)
        if len(self.injections) + times * len(fault.behaviors) > MAX_FAULTS:
            raise InputError(f"a plan may have at most {MAX_FAULTS:,} faults, with every repeat counted")
        if (end_s := first_s + max(times - 1, 0) * every_s + fault.duration) > plan.duration:
            dated = f", from {plan.start:%Y-%m-%d %H:%M:%S}" if isinstance(fault.start, datetime) else ""
            raise InputError(
                f"the fault ends at {spelled(end_s)}, and the plan at {spelled(plan.duration)}{dated}"
            )
        if times < 1:
            raise InputError("it is after until")
        return [first_s + turn * every_s for turn in range(times)]

    def _misfit(self, behavior: str, parameters: Parameters, target: Target) -> str:
        if self._ways(behavior, parameters, Target(target.service)):
            return f"it acts on a whole service, so name {target.service.name} and not one of its pods"
        fitting = [each.name for each in self._strikable(behavior, parameters, [*self.system.components])]
        if not fitting:
            return f"it has nothing to act on in {self.plan.topology}"
        return f"it has nothing to act on in {target.service.name}: choose from {', '.join(fitting[:40])}"

    def _strikable(self, behavior: str, parameters: Parameters, names: list[str]) -> list[Target]:
        return [target for target in map(self.target, names) if self._ways(behavior, parameters, target)]

    def _draw(self, campaign: Campaign, index: int) -> list[Fault]:
        plan, targets = self.plan, {}
        with _blaming("campaigns", index, "targets"):
            named = [self.target(name).name for name in campaign.targets]
        services = self.system.components
        applications = [name for name, service in services.items() if service.spec.kind not in STORES]
        for behavior, parameters in campaign.behaviors.items():
            with _blaming("campaigns", index, "behaviors", behavior):
                names = named or (applications if behavior in INJECTED else [*services])
                if not (strikable := self._strikable(behavior, parameters, names)):
                    raise InputError(
                        self._misfit(behavior, parameters, self.target((names or [*services])[0]))
                    )
            targets[behavior] = [
                (each.name, [pod.name for pod in each.pods() if self._ways(behavior, parameters, pod)])
                for each in strikable
            ]
        last_s = (
            plan.duration if campaign.until is None else min(plan.offset_s(campaign.until), plan.duration)
        )
        draws = Draws(key_of(plan.seed, "campaign", index))
        with _blaming("campaigns", index, "count"):
            return list(campaigns.drawn(campaign, plan.offset_s(campaign.start), last_s, targets, draws))


def _with_step_logs(topology: Topology, instruments: Instruments) -> Topology:
    services = {
        name: each.model_copy(update={"logs_steps": True})
        for name, each in topology.services.items()
        if each.kind in ("service", "job", "consumer") and instruments.picks("logging_steps", name)
    }
    return topology.model_copy(update={"services": topology.services | services})


def _resized(topology: Topology, replicas: int | dict[str, int]) -> Topology:
    counts = dict.fromkeys(topology.services, replicas) if isinstance(replicas, int) else replicas
    services = dict(topology.services)
    for name, count in counts.items():
        check_name("service", name, services)
        services[name] = services[name].model_copy(update={"replicas": count})
    return topology.model_copy(update={"services": services})


@contextmanager
def _blaming(*where: str | int) -> Iterator[None]:
    try:
        yield
    except FileError:  # it is a catalogue file that is wrong
        raise
    except InputError as error:
        raise PlanError(f"{'.'.join(map(str, where))}: {error}", *where) from None
