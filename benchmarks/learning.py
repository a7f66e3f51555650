"""What the model-free learner gains on generated sites, from its own library and from another site's.

    python benchmarks/learning.py                     # the ten reported sites
    python benchmarks/learning.py --first-seed 100    # others, to develop on

It fails unless, with the default budget, its own library gains 30 points and another site's gains under 10,
both when that is trusted as it stands and when it is validated first.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from incident_env.catalog.loader import open_catalog
from incident_env.learning.events import Examined
from incident_env.learning.roles.skills import SkillLibrary
from incident_env.learning.settings import LearningSettings
from incident_env.learning.teams import MODEL_FREE_TEAM
from incident_env.learning.trial import Trial
from incident_env.operations.drills import DRILLS
from incident_env.operations.ground import GENERATED, Ground

LEAST_GAIN, MOST_FOREIGN_GAIN = 30.0, 10.0  # points
SPARE_STEPS = (0, 1, 2, 3)
USUAL = LearningSettings()

Marks = list[tuple[int, bool]]  # of each sitting, its level and whether it was passed


def learn(seed: int, folder: Path) -> tuple[Trial, dict[int, Marks]]:
    """As `incident-env learn --topology generated --seed SEED` does."""
    ground = Ground.named(open_catalog(), GENERATED, seed)
    trial = Trial(
        LearningSettings(topology=GENERATED, seed=seed), ground, MODEL_FREE_TEAM, 1, folder / f"{seed}.jsonl"
    )
    levels, by_round = {drill.id: drill.level for drill in DRILLS}, defaultdict(list)
    for event in trial.play(lambda *_: None):
        if isinstance(event, Examined) and event.passed is not None:
            by_round[event.round].append((levels[event.drill], event.passed))
    return trial, by_round


def validated(library: SkillLibrary, seed: int, folder: Path) -> SkillLibrary:
    """What `learn --knowledge` keeps of it on that seed's site."""
    ground = Ground.named(open_catalog(), GENERATED, seed)
    settings = LearningSettings(
        topology=GENERATED, seed=seed, rounds=0, repeats=0, known=[*library.skills.values()]
    )
    trial = Trial(settings, ground, MODEL_FREE_TEAM, 1, folder / f"{seed}-validated.jsonl")
    list(trial.play(lambda *_: None))
    return trial.library


def sit(trial: Trial, library: SkillLibrary, spare_steps: int) -> Marks:
    marks = [
        (drill.level, trial.exam.sit(drill, repeat, spare_steps, library, MODEL_FREE_TEAM)[0])
        for drill in DRILLS
        for repeat in range(USUAL.repeats)
    ]
    return [(level, passed) for level, passed in marks if passed is not None]


def percent(marks: Marks, level: int | None = None) -> float:
    return 100 * fmean(passed for each, passed in marks if level in (None, each))


def row(*cells: object) -> None:
    print("".join(f"{cell:>14.1f}" if isinstance(cell, float) else f"{cell!s:>14}" for cell in cells))


def print_sites(seeds: range, rounds: Sequence[dict[int, Marks]]) -> None:
    row("seed", "round 0", f"round {USUAL.rounds}", "conventions")
    for seed, site in zip(seeds, rounds, strict=True):
        own = Ground.named(open_catalog(), GENERATED, seed).topology.conventions
        names = f"   {own.namespace}, {own.selector}, {own.latency_histogram}, {own.job_label}={own.job}"
        row(seed, percent(site[0]), percent(site[USUAL.rounds]), names)


def print_rounds(rounds: Sequence[dict[int, Marks]]) -> None:
    row("round", "all", *(f"level {level}" for level in USUAL.levels), "sittings")
    for number in range(USUAL.rounds + 1):
        marks = [mark for site in rounds for mark in site[number]]
        row(number, percent(marks), *(percent(marks, level) for level in USUAL.levels), len(marks))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--sites", type=int, default=10, choices=range(2, 101), metavar="N")
    parser.add_argument("--spare-steps", type=int, nargs="*", default=SPARE_STEPS)
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.sites)
    with tempfile.TemporaryDirectory() as folder:
        trials, rounds = zip(*(learn(seed, Path(folder)) for seed in seeds), strict=True)
        foreign = [trials[place - 1].library for place in range(len(trials))]
        checked = [
            validated(library, seed, Path(folder)) for library, seed in zip(foreign, seeds, strict=True)
        ]
    print_sites(seeds, rounds)
    print()
    print_rounds(rounds)
    print()
    row("spare steps", "no library", "its own", "another's", "validated", "gain", "its s.e.")
    met = False
    for spare in sorted({USUAL.spare_steps, *given.spare_steps}):
        rates = [
            [percent(sit(trial, library, spare)) for library in (SkillLibrary(), trial.library, *others)]
            for trial, *others in zip(trials, foreign, checked, strict=True)
        ]
        empty, own, *others = map(fmean, zip(*rates, strict=True))
        error = stdev(each[1] - each[0] for each in rates) / len(rates) ** 0.5
        row(spare, empty, own, *others, own - empty, error)
        if spare == USUAL.spare_steps:
            met = own - empty >= LEAST_GAIN and max(others) - empty < MOST_FOREIGN_GAIN
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
