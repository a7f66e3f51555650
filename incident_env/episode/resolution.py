"""What arguments come to in the catalogue: their defaults, their task, and each seed's incident."""

from functools import lru_cache

from incident_env.catalog.actions import ACTION_TYPES, SHELL
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.task import Task
from incident_env.episode.arguments import Arguments
from incident_env.errors import InputError, check_name
from incident_env.incidents.answer import Incident
from incident_env.incidents.scenario import Scenario, scenario_of
from incident_env.world.draws import key_of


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
    if arguments.noise != 1 and arguments.split == "test":
        raise InputError("noise is for training, and the test split has all of the task's own")
    if arguments.topology or arguments.faults or arguments.noise != 1:
        scenario_for(arguments)  # which checks them
    reward = arguments.reward or ("shaped" if task.classic else "outcome")
    return arguments.model_copy(update={"reward": reward, "max_steps": arguments.max_steps or task.max_steps})


def shows_rewards(arguments: Arguments) -> bool:
    """Shaped rewards point at the cause, so an agent sees them only in the classic tutorial."""
    return resolve(arguments).reward == "shaped" and task_of(arguments).classic


def scenario_for(arguments: Arguments) -> Scenario:
    catalog = open_catalog(arguments.catalog)
    narrowing = arguments.topology, arguments.faults, arguments.noise
    return scenario_of(catalog, arguments.task_id, arguments.split, *narrowing)


def incident_of(arguments: Arguments, seed: int) -> Incident:
    """With its answer, so it is not for an agent's eyes."""
    return started(scenario_for(arguments), arguments, seed)


def started(scenario: Scenario, arguments: Arguments, seed: int) -> Incident:
    return scenario.start(key_of(scenario.task.id, arguments.split, arguments.salt or "", seed))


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
    return (*task.actions, SHELL) if arguments.interface == SHELL else tuple(task.actions)
