"""RCAEval's own BARO and NSigma on our Online Boutique, beside what it published for the real one.

python benchmarks/aiops_rcaeval.py

The first run installs RCAEval in an environment of its own.
"""

import itertools
import tempfile
from pathlib import Path

from incident_env.aiops import evaluate, open_dataset
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan

Behaviors = dict[str, dict[str, str]]

PLUGIN = Path(__file__).parents[1] / "examples" / "rcaeval_plugin"
TARGETS = ("adservice", "cartservice", "checkoutservice", "currencyservice", "productcatalogservice")
REPEATS = 5
WINDOW_S = 600  # on either side of the fault's time
# The sizes of the real faults were not published.
BEHAVIORS: Behaviors = {
    "cpu_stress": {},
    "memory_stress": {},
    "network_delay": {"latency": "200ms"},
    "network_loss": {},
}
SLIGHT_LOSS: Behaviors = {"network_loss": {"loss": "1%"}}
# RCAEval's Avg@5, by method and by how late the fault's time is given, in the order of BEHAVIORS.
PUBLISHED = {
    ("baro", 0): (0.97, 1.00, 0.98, 0.67),
    ("nsigma", 0): (0.94, 1.00, 0.98, 0.67),
    ("baro", 60): (0.94, 0.99, 0.99, 0.60),
    ("nsigma", 60): (0.16, 0.24, 0.55, 0.38),
}
NEAR = 0.15


def experiment(behaviors: Behaviors) -> Plan:
    """One pod for each service, about 50 requests a second, and time to settle between faults."""
    runs = list(itertools.product(range(REPEATS), TARGETS, behaviors))
    faults = [
        {
            "target": target,
            "start": f"{25 * run + 15}m",
            "duration": "10m",
            "behaviors": {name: behaviors[name]},
        }
        for run, (_, target, name) in enumerate(runs)
    ]
    return Plan.parse(
        topology="online-boutique",
        duration=f"{25 * len(runs) + 5}m",
        seed=1,
        replicas=1,
        traffic=0.125,
        daily_swing=0.0,
        faults=faults,
    )


def compare(title: str, behaviors: Behaviors, folder: Path) -> None:
    generate_dataset(experiment(behaviors), folder, layout="rcaeval", trace_rate=0.0, logs=False)
    dataset = open_dataset(folder)
    print(f"{title:<20}" + "".join(f"{name:>16}" for name in behaviors))
    for (method, late_s), figures in PUBLISHED.items():
        result = evaluate(
            f"{PLUGIN}:{method}", dataset, train_share=0, before_s=WINDOW_S, after_s=WINDOW_S, delay_s=late_s
        )
        if result.failure:
            raise SystemExit(f"{method} failed: {result.failure}")
        published = dict(zip(BEHAVIORS, figures, strict=True))
        cells = [_cell(result.by_fault_type[name]["avg@5"], published[name]) for name in behaviors]
        print(f"{f'{method}, {late_s} s late':<20}" + "".join(f"{cell:>16}" for cell in cells), flush=True)


def _cell(ours: float, published: float) -> str:
    return f"{'*' * (abs(ours - published) > NEAR)}{ours:.2f} / {published:.2f}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare("ours / published", BEHAVIORS, Path(folder, "usual"))
        compare("with 1% lost", SLIGHT_LOSS, Path(folder, "slight"))
    print(f"* differs by more than {NEAR}")


if __name__ == "__main__":
    main()
