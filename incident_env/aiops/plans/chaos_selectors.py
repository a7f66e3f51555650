"""Which of a system's pods a Chaos Mesh experiment strikes."""

import math
import warnings
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from incident_env.aiops.plans.behaviors import percent
from incident_env.aiops.plans.chaos_kinds import Spec, listed, lowered, section, taken
from incident_env.aiops.plans.plan import PlanWarning
from incident_env.aiops.plans.schedule import Schedule
from incident_env.aiops.plans.targets import Target
from incident_env.catalog.fields import fold
from incident_env.errors import InputError, check_name
from incident_env.world.draws import Draws, key_of

_MODES = ("one", "all", "fixed", "fixed-percent", "random-max-percent")


class Selection:
    """A mapped label comes first, then the target, then a label or a pod that has one of our names."""

    def __init__(self, schedule: Schedule, target: str | None, labels: Mapping[str, str]) -> None:
        self._schedule, self._draws = schedule, Draws(key_of(schedule.plan.seed, "selection"))
        self._target = schedule.target(target.strip().lower()) if target else None
        self._mapped = {
            label.strip().lower(): schedule.target(name.strip().lower()) for label, name in labels.items()
        }

    def struck(self, spec: Spec) -> list[Target]:
        """A service stands for all of its pods."""
        return self._chosen(self._matched(section(spec, "selector")), spec)

    def _chosen(self, matched: list[Target], spec: Spec) -> list[Target]:
        pods = list(dict.fromkeys(pod for each in matched for pod in each.pods()))
        chosen = sorted(pods, key=lambda _: self._draws.share())[: self._count(spec, len(pods))]
        whole = [each for each in matched if set(each.pods()) <= set(chosen)]
        covered = {pod for each in whole for pod in each.pods()}
        return whole + [pod for pod in pods if pod in chosen and pod not in covered]

    def peers(self, spec: Spec) -> list[Target]:
        """The other side of a partition, or the services whose names are not found. None means all."""
        services = [Target(each) for each in self._schedule.system.components.values()]
        if patterns := [str(each).strip().lower() for each in listed(spec, "patterns")]:
            hosts = [each.partition(".")[0] for each in patterns]
            found = [each for each in services if any(fnmatchcase(each.name, host) for host in hosts)]
        elif other := section(spec, "target"):
            labels = list(_labels(section(other, "selector")))
            placed = (self._by_mapping(*label) or self._named(*label) for label in labels)
            matched = list(dict.fromkeys(filter(None, placed))) if labels else services
            found = self._chosen(matched, other) if matched else []
        else:
            return []
        if not found:
            what = "patterns name" if patterns else "target names"
            message = (
                f"the experiment's {what} no service of {self._schedule.plan.topology}, so all are taken"
            )
            warnings.warn(message, PlanWarning, stacklevel=1)
        return found

    def _by_mapping(self, key: str, value: str) -> Target | None:
        return self._mapped.get(f"{key}={value}") or self._mapped.get(value)

    def _matched(self, selector: Spec) -> list[Target]:
        labels = list(_labels(selector))
        found = [self._by_mapping(*label) for label in labels]
        if not any(found):
            found = [self._target] if self._target else [self._named(key, value) for key, value in labels]
        if any(found):
            return list(dict.fromkeys(each for each in found if each))
        if not labels:  # a whole namespace
            return [Target(service) for service in self._schedule.system.components.values()]
        (key, value), topology = labels[0], self._schedule.plan.topology
        raise InputError(
            f"{key}={value} matches nothing in {topology}: "
            f"give --target SERVICE, or --map {value}=SERVICE, and perhaps --topology"
        )

    def _named(self, key: str, value: str) -> Target | None:
        """A deployment's pod is named `<service>-<hash>-<suffix>`."""
        targets = self._schedule.targets
        return targets.get(value) or (targets.get(f"{value.rsplit('-', 2)[0]}-0") if key == "pod" else None)

    def _count(self, spec: Spec, pods: int) -> int:
        mode = str(fold(spec.get("mode", "one")))
        check_name("mode", mode, _MODES)
        if mode in ("one", "all"):
            return 1 if mode == "one" else pods
        try:
            value = percent(spec.get("value", ""))
        except ValueError as error:
            raise InputError(f"the mode {mode} needs a value: {error}") from None
        if not 0 < value < math.inf:
            raise InputError(f"the mode {mode} needs a value above 0")
        value *= self._draws.share() if mode == "random-max-percent" else 1.0
        return max(math.floor(value) if mode == "fixed" else math.ceil(pods * value / 100.0), 1)


def _labels(selector: Spec) -> Iterator[tuple[str, str]]:
    """As in Chaos Mesh, a selector that names pods ignores all else that it says."""
    named = section(selector, "pods")
    if pods := [str(pod).strip().lower() for namespace in named for pod in listed(named, namespace)]:
        taken("selector with pods", selector, "namespaces", "pods")
        yield from (("pod", pod) for pod in pods)
        return
    taken("selector", selector, "namespaces", "pods", "labelselectors", "expressionselectors")
    yield from (
        (key, str(value).strip().lower()) for key, value in section(selector, "labelselectors").items()
    )
    for item in listed(selector, "expressionselectors"):
        expression = lowered(item, "an expression")
        if fold(expression.get("operator")) != "in":
            raise InputError("of the expressionSelectors, only the operator In can be placed")
        key = str(fold(expression.get("key")))
        yield from ((key, str(value).strip().lower()) for value in listed(expression, "values"))
