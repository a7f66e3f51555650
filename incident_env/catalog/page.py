"""Writes docs/tasks.md from the files that ship: `python -m incident_env.catalog.page > docs/tasks.md`."""

from collections.abc import Iterable, Sequence

from incident_env.catalog.actions import REMEDIES
from incident_env.catalog.loader import Catalog, open_catalog
from incident_env.catalog.mechanism import Mechanism
from incident_env.catalog.task import Recipe, Task

_PAGE = """\
# Tasks and faults

`python -m incident_env.catalog.page` writes this page from [`tasks/`](../tasks). It holds the classic tasks'
answers, so keep it from an agent that you are judging.

## Classic tasks

Each is on the `classic` topology, under [the classic rules](environment.md#classic-tasks).

{classic}

## Generated tasks

The seed [draws the answer](generated.md). A system in brackets is only in the `test` split.

{generated}

## Suites

{suites}

## Fault types

[A seat](environment.md#seats) decides the remedy. [AGENT.md](../AGENT.md) says what each fault looks like.

{faults}
"""


def catalogue_page(catalog: Catalog) -> str:
    tasks = catalog.tasks()
    classic = [_classic_row(task) for task in tasks if not (task.recipe or task.raw)]
    generated = [_generated_row(task, task.recipe) for task in tasks if task.recipe]
    suites = [_suite_row(catalog, name) for name in sorted(catalog.files()["suite"])]
    faults = [_fault_row(mechanism, tasks) for mechanism in catalog.mechanisms()]
    return _PAGE.format(
        classic=_table(("`task_id`", "Difficulty", "Steps", "Cause", "Fix"), classic),
        generated=_table(
            ("`task_id`", "Steps", "Systems", "Fault types", "Causes", "False alarms"), generated
        ),
        suites=_table(("Suite", "Split", "Episodes", "Of"), suites),
        faults=_table(("Fault type", "What is wrong", "Strikes", "Seats", "In generated tasks"), faults),
    )


def _classic_row(task: Task) -> Sequence[object]:
    causes = "; ".join(f"{cause.service}, `{cause.fault_type}`" for cause in task.causes)
    fixes = "; ".join(
        f"`{REMEDIES[cause.seat]}`" + ", or a query" * cause.confirm_by_query for cause in task.causes
    )
    return f"`{task.id}`", task.difficulty, task.max_steps, causes, fixes


def _generated_row(task: Task, recipe: Recipe) -> Sequence[object]:
    systems = [
        f"(`{name}`)" if name in recipe.held_out.topologies else f"`{name}`" for name in recipe.topologies
    ]
    if recipe.generated_share:
        annex = f" with `{recipe.annex}`'s parts" if recipe.annex else ""
        systems.append("generated ones of {} to {} services".format(*recipe.generated_sizes) + annex)
    fewest = 1 + sum(cause.chance == 1 for cause in recipe.further_causes)
    most = 1 + len(recipe.further_causes)
    causes = f"{fewest} to {most}" if fewest < most else most
    share = f"{recipe.false_alarms:.0%}"
    return f"`{task.id}`", task.max_steps, ", ".join(systems), len(_drawn(recipe)), causes, share


def _suite_row(catalog: Catalog, name: str) -> Sequence[object]:
    suite = catalog.suite(name)
    parts = ", ".join(f"{count} `{task_id}`" for task_id, count in suite.tasks.items())
    return f"`{name}`", suite.split, sum(suite.tasks.values()), parts


def _fault_row(mechanism: Mechanism, tasks: Iterable[Task]) -> Sequence[object]:
    kinds = dict.fromkeys(kind for form in mechanism.forms for kind in form.kinds)
    seats = dict.fromkeys(seat.name.lower() for form in mechanism.forms for seat in form.seats)
    drawing = [task.id for task in tasks if task.recipe and mechanism.name in _drawn(task.recipe)]
    name = f"[`{mechanism.name}`](../tasks/faults/{mechanism.name}.yaml)"
    return name, mechanism.summary, ", ".join(kinds), ", ".join(seats), ", ".join(drawing)


def _drawn(recipe: Recipe) -> set[str]:
    return set(recipe.faults).union(*(cause.faults or () for cause in recipe.further_causes))


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


if __name__ == "__main__":
    print(catalogue_page(open_catalog()), end="")
