"""Every baseline on MicroServo's three scenarios, as Markdown tables, and whether its finding holds.

python benchmarks/aiops_scenarios.py [DAYS OF SCENARIO 1]

The paper does not give the sizes of its stress faults, so its second scenario is also run in two other sizes.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from incident_env.aiops import Dataset, evaluate, open_dataset
from incident_env.aiops.baselines import BASELINES
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan, load_plan

SHOWN = {
    "detection": ("point_precision", "point_recall", "point_f1", "range_f1", "event_f1"),
    "localisation": ("accuracy@1", "accuracy@3", "avg@5", "mar"),
    "classification": ("micro_f1", "macro_f1", "weighted_f1"),
}
OTHER_STRESS = {
    "mild stress": {"cpu_stress": {"load": [20, 50]}, "memory_stress": {"size": ["15%", "25%"]}},
    "memory to the limit": {"cpu_stress": {}, "memory_stress": {"size": "nearly-all"}},
}
Board = dict[str, dict[str, float]]  # a row for each algorithm


@contextmanager
def simulated(plan: Plan, until: str | None = None) -> Iterator[Dataset]:
    with tempfile.TemporaryDirectory() as folder:
        generate_dataset(plan, Path(folder, "data"), layout="parquet", until=until)
        yield open_dataset(Path(folder, "data"))


def board(dataset: Dataset, task: str, withhold: tuple[str, ...] = ()) -> Board:
    results = [evaluate(each, dataset, withhold=withhold) for each in BASELINES if each().task == task]
    if failed := next((each for each in results if each.failure), None):
        raise SystemExit(f"{failed.algorithm} failed: {failed.failure}")
    return {each.algorithm: each.measures for each in results} | {"chance": results[0].chance}


def show(title: str, rows: Board, columns: tuple[str, ...]) -> None:
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(f"| `{name}` | " + " | ".join(f"{row[each]:.2f}" for each in columns) + " |", flush=True)


def point_f1_by_scenario() -> Board:
    stress = load_plan("scenario-2")
    (campaign,) = stress.fields()["campaigns"]
    plans = {"stress": stress, "pod failures": load_plan("scenario-3")}
    for name, behaviors in OTHER_STRESS.items():
        plans[name] = stress.edited(campaigns=[campaign | {"behaviors": behaviors}])
    rows: Board = {}
    for name, plan in plans.items():
        with simulated(plan) as dataset:
            for algorithm, measures in board(dataset, "detection").items():
                rows.setdefault(algorithm, {})[name] = measures["point_f1"]
    show("Scenarios 2 and 3, point F1", rows, tuple(plans))
    return rows


def mixed_faults(days: float) -> None:
    with simulated(load_plan("scenario-1"), f"{24 * days:g}h") as dataset:
        for task, columns in SHOWN.items():
            show(f"Scenario 1, {len(dataset.cases)} faults: {task}", board(dataset, task), columns)
        withheld = board(dataset, "classification", ("pod_failure",))
        show("With pod_failure withheld", withheld, ("macro_f1", "new_precision", "new_recall"))


def main(days: float) -> None:
    f1 = point_f1_by_scenario()
    if days:
        mixed_faults(days)
    logs, metrics = f1["log-templates"], f1["metric-pca"]
    if not logs["stress"] < 0.5 < 0.8 < min(logs["pod failures"], *metrics.values()):
        raise SystemExit("The paper's finding does not hold.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 2.0)
