"""What arguments come to in the catalogue: their defaults, their task, and each seed's incident."""

from functools import lru_cache
from typing import TYPE_CHECKING

from incident_env.catalog.actions import ACTION_TYPES, SHELL
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.task import Task
from incident_env.episode.arguments import Arguments
from incident_env.errors import InputError, check_name
from incident_env.incidents.answer import Incident
from incident_env.incidents.scenario import Scenario, scenario_of
from incident_env.world.draws import key_of

if TYPE_CHECKING:
    from incident_env.raw.scenario import RawScenario


@lru_cache(maxsize=256)
def resolve(arguments: Arguments) -> Arguments:
    """Check the arguments against the catalogue, and fill in the task's defaults."""
    task = open_catalog(arguments.catalog).task(arguments.task_id)
    for name in task.actions:
        if name == SHELL:
            raise InputError(
                f"family '{task.family.name}': {SHELL} comes with the interface, and is not listed"
            )
        check_name("action", name, ACTION_TYPES, f"family '{task.family.name}'")
    if arguments.reward == "shaped" and arguments.split == "test" and not task.classic:
        raise InputError("shaped rewards give the cause away, so the test split allows only reward='outcome'")
    if task.raw and arguments.reward == "shaped":
        raise InputError(f"task '{task.id}' is a raw one, and allows only reward='outcome'")
    if task.raw and arguments.noise != 1:
        raise InputError(f"task '{task.id}' is a raw one, and its noise cannot be changed")
    if arguments.noise != 1 and arguments.split == "test":
        raise InputError("noise is for training, and the test split has all of the task's own")
    if arguments.dials and not (task.raw and task.raw.hardness):
        raise InputError(f"task '{task.id}' has no dials")
    if arguments.split == "test" and any(name != "hint" for name, _ in arguments.dials):
        raise InputError("dials are for training, and the test split takes none but 'hint'")
    if arguments.topology or arguments.faults or arguments.noise != 1:
        scenario_for(arguments)  # which checks them
    reward = arguments.reward or ("shaped" if task.classic else "outcome")
    defaults = {"reward": reward, "max_steps": arguments.max_steps or task.max_steps}
    return arguments.model_copy(update=defaults | ({"interface": SHELL} if task.raw else {}))


def shows_rewards(arguments: Arguments) -> bool:
    """Shaped rewards point at the cause, so an agent sees them only in the classic tutorial."""
    return resolve(arguments).reward == "shaped" and task_of(arguments).classic


def scenario_for(arguments: Arguments) -> "Scenario | RawScenario":
    catalog = open_catalog(arguments.catalog)
    if recipe := catalog.task(
        arguments.task_id
    ).raw:  # No other task loads a cluster's code before it needs to.
        from incident_env.oncall.scenario import hard_scenario_of
        from incident_env.raw.scenario import raw_scenario_of

        drawn = catalog, arguments.task_id, arguments.split, arguments.topology, arguments.faults
        return hard_scenario_of(*drawn, arguments.dials) if recipe.hardness else raw_scenario_of(*drawn)
    narrowing = arguments.topology, arguments.faults, arguments.noise
    return scenario_of(catalog, arguments.task_id, arguments.split, *narrowing)


def incident_of(arguments: Arguments, seed: int) -> Incident:
    """With its answer, so it is not for an agent's eyes."""
    scenario = scenario_for(arguments)
    if not isinstance(scenario, Scenario):
        raise InputError(
            f"task '{arguments.task_id}' is a raw one, which can only be played through the shell"
        )
    return scenario.start(incident_key(scenario.task, arguments, seed))


def incident_key(task: Task, arguments: Arguments, seed: int) -> int:
    return key_of(task.id, arguments.split, arguments.salt or "", seed)


def task_of(arguments: Arguments) -> Task:
    return scenario_for(arguments).task


@lru_cache(maxsize=256)
def own_signatures(arguments: Arguments) -> dict[str, str]:
    """What the user's own fault types look like, among those of the briefing. No manual knows them."""
    catalog = open_catalog(arguments.catalog)
    own = set(catalog.own("fault type"))
    listed = task_of(arguments).family.fault_types
    lines = {name: " ".join(catalog.mechanism(name).signature.split()) for name in listed if name in own}
    return {name: line.encode("unicode_escape").decode() for name, line in lines.items()}  # as ASCII


def offered_actions(task: Task, arguments: Arguments) -> tuple[str, ...]:
    return (*task.actions, SHELL) if arguments.interface == SHELL or task.raw else tuple(task.actions)
