"""Ways to turn one variant into another: made long ago, with no effect, in spells, or with no way back."""

from collections.abc import Callable
from typing import Literal

from incident_env.catalog.cluster_fault import Behaviour, Build, Step, Variant
from incident_env.catalog.hardness import Hardness
from incident_env.kube.kubelet.effects import MOST_LATENESS

Trigger = Literal["peak", "restart"]

PERIOD_S, SPELL_S = (720.0, 880.0), (75.0, 135.0)
SPARED_S, RAMP_S = (600.0, 780.0), 60.0
COLD_S, LAST_REPLACED_S = (200.0, 280.0), (420.0, 900.0)  # the second before the page
RESTART, EVICTION = (Variant(steps=[Step(pods=each)]) for each in ("restart", "delete one"))
RELEASE = Variant(steps=[Step(build=Build())])


def aged(variant: Variant, trigger: Trigger) -> Variant:
    """For a peak, its behaviour lies dormant. For a restart, an innocent release brings pods that read it."""
    steps = [each.model_copy(update={"long_ago": True}) for each in variant.steps]
    if trigger == "restart":
        unread = (each.model_copy(update={"unread": each.settings is not None}) for each in steps)
        steps = [*unread, *RELEASE.steps]
    return variant.model_copy(update={"steps": steps})


def inert(variant: Variant) -> Variant:
    """The same change, to a program that does not mind it. No object tells it from the real fault."""
    idle = _behaving(
        variant, levers={}, unready=False, after_s=(0.0, 0.0), first_s=(0.0, 0.0), period_s=(0.0, 0.0)
    )
    return idle.model_copy(update={"steps": [each for each in idle.steps if not each.passing]})


def intermittent(variant: Variant) -> Variant:
    """It comes in short spells, so that most of the time all is well."""
    spells = _behaving(variant, period_s=PERIOD_S, lasts_s=SPELL_S)
    return spells.model_copy(update={"lull_s": PERIOD_S[1] * (1.0 + MOST_LATENESS)})


def creeping(variant: Variant) -> Variant:
    """It needs a process that has run for a while, so that any rollout seems to cure it."""
    slow = _behaving(variant, after_s=SPARED_S, ramp_s=(RAMP_S, RAMP_S))
    return slow.model_copy(update={"lull_s": SPARED_S[1] + RAMP_S})


def cold_start(variant: Variant) -> Variant:
    """It holds only in new pods, so it passes by itself, and comes back with every replacement."""
    return _behaving(variant, first_s=COLD_S).model_copy(update={"lull_s": LAST_REPLACED_S[1]})


TIMED: dict[Hardness, Callable[[Variant], Variant]] = {
    "intermittent": intermittent,
    "creeping": creeping,
    "cold_start": cold_start,
}


def _behaving(variant: Variant, **fields: object) -> Variant:
    def changed(step: Step) -> Step:
        stated: dict[str, Behaviour | None] = {"behaviour": step.behaviour, "build": step.build}
        own = {key: each.model_copy(update=fields) for key, each in stated.items() if each and each.levers}
        return step.model_copy(update=own)

    return variant.model_copy(update={"steps": [*map(changed, variant.steps)]})


def has_release(variant: Variant) -> bool:
    return any(step.is_release for step in variant.steps)


def one_way(variant: Variant) -> Variant:
    """Its release also migrates the service's data, so that a rollback would destroy it."""

    def migrating(step: Step) -> Step:
        if not (step.build and step.is_release):
            return step
        return step.model_copy(update={"build": step.build.model_copy(update={"migrates": True})})

    return variant.model_copy(update={"steps": [*map(migrating, variant.steps)]})
