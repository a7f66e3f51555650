"""Draws a campaign's faults."""

from collections.abc import Iterator, Mapping
from itertools import accumulate

from incident_env.aiops.plans.plan import Campaign, Fault
from incident_env.aiops.plans.times import spelled
from incident_env.engine.state import TICK_S
from incident_env.errors import InputError
from incident_env.world.draws import Draws

# For each behaviour, the targets that it can strike, each with those of its pods that can be struck alone.
Targets = Mapping[str, list[tuple[str, list[str]]]]


def drawn(
    campaign: Campaign, first_s: float, last_s: float, targets: Targets, draws: Draws
) -> Iterator[Fault]:
    """The behaviours come in shuffled rounds, so that any stretch of time has about as many of each."""
    lengths_s = [max(_on_tick(draws.between(*campaign.duration)), TICK_S) for _ in range(campaign.count)]
    starts_s = _starts_s(campaign, lengths_s, last_s - first_s, draws)
    waiting: list[str] = []
    for start_s, length_s in zip(starts_s, lengths_s, strict=True):
        waiting = waiting or sorted(campaign.behaviors, key=lambda _: draws.share())
        behavior = waiting.pop()
        target, pods = draws.choice(targets[behavior])
        yield Fault.model_construct(
            target=draws.choice(pods) if draws.share() < campaign.pods and pods else target,
            start=first_s + start_s,
            duration=length_s,
            behaviors={behavior: campaign.behaviors[behavior]},
        )


def _starts_s(campaign: Campaign, lengths_s: list[float], room_s: float, draws: Draws) -> list[float]:
    """The time that is left over is dealt out at random."""
    taken_s = [campaign.gap + length_s for length_s in lengths_s]
    needed_s = max(taken_s) if campaign.overlap else sum(taken_s)
    if needed_s > room_s:
        raise InputError(
            f"{campaign.count} faults and their gaps need {spelled(needed_s)}, "
            f"and the campaign has {spelled(max(room_s, 0.0))}"
        )
    spare_s = sorted(_on_tick(draws.share() * (room_s - needed_s)) for _ in lengths_s)
    before_s = [0.0] * len(taken_s) if campaign.overlap else accumulate(taken_s[:-1], initial=0.0)
    return [campaign.gap + earlier_s + spare for earlier_s, spare in zip(before_s, spare_s, strict=True)]


def _on_tick(time_s: float) -> float:
    return time_s // TICK_S * TICK_S
