"""What `runbook` loses on `bench` when the figures that it sees are shifted, though nothing has changed.

python benchmarks/robustness.py [SALT] [CONSTANT ...]
"""

import json
import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from statistics import fmean
from typing import Any

from incident_agents.runbook import RunbookAgent
from incident_env import Observation, runbook_pages
from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

Data = dict[str, Any]
Edit = Callable[[Data], object]  # of one mapping within an observation, in place

CONSTANTS = (1.0, 10.0, 100.0)
MOST_LOST = 0.03
PAGES = runbook_pages()


def shift(gauge: str, constant: float, row: Data) -> None:
    """Wherever the gauge stands beside its usual value: on a dashboard, a call or a client."""
    if gauge in row.get("usual", ()):
        row[gauge] += constant
        row["usual"][gauge] += constant


def scale_ages(factor: float, row: Data) -> None:
    """Of changes and releases. The age of a dashboard's peak is no change's."""
    if "age_s" in row and "usual" not in row:
        row["age_s"] *= factor


def blank_descriptions(row: Data) -> None:
    if "age_s" in row and "summary" in row:
        row["summary"] = ""


def _edited(observation: str, edit: Edit) -> Observation:
    def hook(row: Data) -> Data:
        edit(row)
        return row

    return Observation("", json.loads(observation, object_hook=hook))


class Played:
    """An episode with what the agent saw and did in it, when nothing was edited."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._score, self._steps = self._play(lambda row: None)

    def score(self, edit: Edit) -> float:
        """An episode follows from its actions, so it is simulated again only if the agent's differ."""
        agent = RunbookAgent(PAGES)
        is_same = all(agent.act(_edited(seen, edit)) == action for seen, action in self._steps)
        return self._score if is_same else self._play(edit)[0]

    def _play(self, edit: Edit) -> tuple[float, list[tuple[str, dict[str, str]]]]:
        episode, agent, steps = deepcopy(self._episode), RunbookAgent(PAGES), []
        shown = episode.briefing
        while not shown.result:
            seen = json.dumps(shown.data)
            steps.append((seen, agent.act(_edited(seen, edit))))
            shown = episode.step(steps[-1][1])
        return shown.result.score, steps


def mean_score(episodes: Sequence[Played], edit: Edit) -> float:
    return fmean(episode.score(edit) for episode in episodes)


def score_and_gauges(episodes: Sequence[Played]) -> tuple[float, list[str]]:
    """The score as things are, and every gauge that the agent is shown with a usual value."""
    gauges: set[str] = set()
    return mean_score(episodes, lambda row: gauges.update(row.get("usual", ()))), sorted(gauges)


def episodes_of(suite: str, salt: str) -> list[Played]:
    incidents = open_catalog().suite(suite).episodes()
    return [
        Played(Episode(Arguments(task_id=task, split="test", salt=salt), seed)) for task, seed in incidents
    ]


def main(salt: str = "robustness", *given: str) -> int:
    episodes, constants = episodes_of("bench", salt), [*map(float, given)] or CONSTANTS
    score, gauges = score_and_gauges(episodes)
    print(f"As it is, the score is {score:.3f}. What is lost:\n")
    print(f"| Gauge | {' | '.join(f'+{each:g}' for each in constants)} |\n|---|{'--:|' * len(constants)}")
    losses = []
    for gauge in gauges:
        row = [score - mean_score(episodes, partial(shift, gauge, each)) for each in constants]
        print(f"| `{gauge}` | {' | '.join(f'{each:.3f}' for each in row)} |", flush=True)
        losses += row
    for factor in (10.0, 0.1):
        losses.append(score - mean_score(episodes, partial(scale_ages, factor)))
        print(f"\nWith the ages of changes times {factor:g}: {losses[-1]:.3f}")
    print(f"\nThe most is {max(losses):.3f}, of {MOST_LOST} allowed.")
    blind = score - mean_score(episodes, blank_descriptions)
    print(f"Without the descriptions of changes, which are evidence, it loses {blind:.3f}.")
    return max(losses) > MOST_LOST


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
