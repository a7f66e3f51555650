"""From a task to whatever starts its incidents."""

from functools import lru_cache

from incident_env.catalog.loader import Catalog
from incident_env.engine.jit import announce_first_compile
from incident_env.errors import InputError
from incident_env.incidents.generated_tasks import GeneratedScenario
from incident_env.incidents.scripted_tasks import ScriptedScenario

Scenario = ScriptedScenario | GeneratedScenario


@lru_cache(maxsize=256)
def scenario_of(
    catalog: Catalog,
    task_id: str,
    split: str = "train",
    topology: str | None = None,
    faults: tuple[str, ...] = (),
    noise: float = 1.0,
) -> Scenario:
    """All that a task's incidents have in common. Its `start(key)` gives one, as the agent is paged."""
    task = catalog.task(task_id)
    announce_first_compile()
    if task.recipe:
        return GeneratedScenario(catalog, task, task.recipe.with_noise(noise), split, topology, faults)
    if topology or faults or noise != 1:
        raise InputError(f"noise, topology and faults narrow a generated task, and '{task_id}' is not one")
    return ScriptedScenario(catalog, task)
