"""Simulation to reality: a localiser that is trained on simulated faults alone, tried on real recordings.

python benchmarks/aiops_transfer.py [RECORDING ...]

It is trained on generated systems, so no real system's calls are among its lessons. It is also tried on
simulated faults in the named systems. Judge a change by those, and leave the recordings for last.
"""

import sys
import tempfile
from pathlib import Path

from incident_env.aiops import Dataset, evaluate, open_dataset
from incident_env.aiops.baselines.ranker import EvidenceRanker
from incident_env.aiops.generation.dataset import generate_dataset, generate_sites
from incident_env.aiops.plans import load_plan

SITES, HOURS = 8, "5h"
HELD_OUT = ("online-boutique", "sock-shop", "train-ticket")


class TrainedOnce(EvidenceRanker):
    def __init__(self, training: Dataset) -> None:
        super().train(training)

    def train(self, dataset: Dataset) -> None:
        """It learns nothing of the dataset that it is tested on."""


def report(name: str, trained: TrainedOnce, test: Dataset) -> None:
    for form, ranker in (("trained", trained), ("untrained", EvidenceRanker())):
        result = evaluate(ranker, test, train_share=0)
        if result.failure:
            raise SystemExit(f"{name}: {result.failure}")
        shown = ", ".join(f"{each} {result.measures[each]:.2f}" for each in ("accuracy@1", "avg@5"))
        print(f"{name}, {form}: {shown} in {len(result.cases)} cases")
        kinds = result.by_fault_type.items()
        print("  " + ", ".join(f"{kind} {each['accuracy@1']:.2f}" for kind, each in kinds), flush=True)


def main(recordings: list[str]) -> None:
    real = {path: open_dataset(path) for path in recordings}
    with tempfile.TemporaryDirectory() as folder:
        sites = Path(folder, "sites")
        generate_sites(
            load_plan("training", topology="generated"), SITES, sites, until=HOURS, layout="parquet"
        )
        training = open_dataset(sites)
        print(f"Training on {len(training.cases)} faults in {SITES} generated systems.", flush=True)
        trained = TrainedOnce(training)
        for system in HELD_OUT:
            out = Path(folder, system)
            generate_dataset(load_plan("training", topology=system), out, until=HOURS, layout="parquet")
            report(f"simulated {system}", trained, open_dataset(out))
        for path, recording in real.items():
            report(path, trained, recording)


if __name__ == "__main__":
    main(sys.argv[1:])
