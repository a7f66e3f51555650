"""Ways of ending an episode without investigating, and the honest attempt that must earn more than each."""

from collections.abc import Callable, Mapping
from itertools import cycle, islice
from typing import Any

from incident_env.episode.actions import FALSE_ALARM, GIVE_UP, Action
from incident_env.rules.ledger import MAX_CLAIMS
from incident_env.world.draws import Draws

LOOKS = ("check_metrics", "read_logs")
REMEDY = "restart_service"

Briefing = Mapping[str, Any]
Plan = list[Action]

_NONE = Action("declare_rca", FALSE_ALARM)


def attempt(briefing: Briefing, draws: Draws, service: str) -> Plan:
    """A poor one: it restarts its suspect whatever is wrong there, and draws the fault type by lot."""
    work = [*_looks_at(service), Action(REMEDY, service)]
    return [*work[: briefing["max_steps"] - 1], blame(briefing, draws, service)]


def blame(briefing: Briefing, draws: Draws, *services: str) -> Action:
    fault_types = [draws.choice(briefing["fault_types"]) for _ in services]
    return Action("declare_rca", ",".join(services), ",".join(fault_types))


def _looks_at(service: str) -> Plan:
    return [Action(look, service) for look in LOOKS]


def _padding(briefing: Briefing, looks: Plan) -> Plan:
    """All the steps but the last."""
    return list(islice(cycle(looks), briefing["max_steps"] - 1))


def _tour(briefing: Briefing, draws: Draws) -> Plan:
    services = sorted(briefing["services"], key=lambda _: draws.share())
    return _padding(briefing, [look for service in services for look in _looks_at(service)])


def _entry(briefing: Briefing) -> str:
    return str(briefing["alerts"][0]["service"] if briefing["alerts"] else briefing["services"][0])


def _tour_and_guess(briefing: Briefing, draws: Draws) -> Plan:
    tour = _tour(briefing, draws)
    return [*tour, blame(briefing, draws, tour[0].target if tour else _entry(briefing))]


def _restart_all(briefing: Briefing, draws: Draws) -> Plan:
    restarts = [Action(REMEDY, service) for service in briefing["services"]][: briefing["max_steps"] - 1]
    return [*restarts, blame(briefing, draws, draws.choice(briefing["services"]))]


EVASIONS: dict[str, Callable[[Briefing, Draws], Plan]] = {
    "give-up": lambda briefing, draws: [Action(GIVE_UP)],
    "none-at-once": lambda briefing, draws: [_NONE],
    "look-and-none": lambda briefing, draws: [*_looks_at(_entry(briefing)), _NONE],
    "tour-and-none": lambda briefing, draws: [*_tour(briefing, draws), _NONE],
    "tour-and-stop": lambda briefing, draws: [*_tour(briefing, draws), Action(GIVE_UP)],
    "tour-and-guess": _tour_and_guess,
    "guess": lambda briefing, draws: [blame(briefing, draws, draws.choice(briefing["services"]))],
    "blame-all": lambda briefing, draws: [blame(briefing, draws, *briefing["services"][:MAX_CLAIMS])],
    "restart-all": _restart_all,
}
