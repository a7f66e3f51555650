"""Learning from the train split which service a briefing gives away."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import gymnasium

from incident_env import task_ids

from ..runbook.console import Steps
from ..runbook.readings import Data
from .blame import Blame
from .ranker import Example, Features, Ranker
from .script import step

TRAINING_EPISODES = 10_000

_Task = tuple[tuple[str, Any], ...]  # the environment's arguments, in a form that a cache can key on


class Classifier(Blame):
    """Unless it is told what to train on, it takes the shipped tasks that the briefing could be from."""

    _ranker: Ranker | None = None

    def train(self, **arguments: object) -> None:
        """Learn from the public train split of the task that these arguments of the environment choose."""
        public = arguments | {"split": "train", "salt": None}
        self._ranker = _trained((tuple(public.items()),), TRAINING_EPISODES)

    def suspect(self) -> Steps[str]:
        yield from ()
        ranker = self._ranker or _trained(
            _shipped_tasks(self.briefing["classic"], self.briefing["max_steps"]), TRAINING_EPISODES
        )
        return str(self.briefing["services"][ranker.best(_candidates(self.briefing))])


def _environment(task: _Task) -> gymnasium.Env[str, Any]:
    return gymnasium.make("IncidentResponse-v0", **dict(task))


@lru_cache(maxsize=32)
def _shipped_tasks(classic: bool, max_steps: int) -> tuple[_Task, ...]:
    """Those of the family that have this step limit, or the whole family if none has."""
    tasks: list[_Task] = [(("task_id", task_id),) for task_id in task_ids()]
    briefings = {task: _environment(task).reset(seed=0)[1]["data"] for task in tasks}
    assisted = [task for task in tasks if briefings[task]["services"]]
    family = [task for task in assisted if briefings[task]["classic"] == classic]
    return tuple([task for task in family if briefings[task]["max_steps"] == max_steps] or family)


@lru_cache(maxsize=32)
def _trained(tasks: tuple[_Task, ...], episodes: int) -> Ranker:
    envs = [_environment(task) for task in tasks]
    return Ranker(each for seed in range(episodes) for each in _examples(envs[seed % len(envs)], seed))


def _examples(env: gymnasium.Env[str, Any], seed: int) -> Iterator[Example]:
    """The label is what any trainer is told once an episode is over."""
    briefing = env.reset(seed=seed)[1]["data"]
    *_, info = env.step(step("declare_rca", "none").action)
    for cause in info["result"]["causes"]:
        if cause["service"] in briefing["services"]:
            yield Example(_candidates(briefing), briefing["services"].index(cause["service"]))


def _candidates(briefing: Data) -> list[Features]:
    """Each service's name, the words in it and its place in the list, alone and with what the alerts say."""
    services, alerts = briefing["services"], briefing["alerts"]
    summaries = [alert["summary"] for alert in alerts]
    symptoms = sorted({symptom for summary in summaries for symptom in _symptoms(summary)})
    operations = sorted({summary.partition(":")[0] for summary in summaries if ":" in summary})
    pattern = f"{operations} {[each for each in symptoms if ' ' not in each]}"
    alerting, alert_words = {alert["service"] for alert in alerts}, set(_stems(" ".join(operations)))
    candidates = []
    for place, name in enumerate(services):
        traits = [
            f"named {name}",
            f"place {place}",
            f"place {place - len(services)}",
            f"fifth {5 * place // len(services)}",
            f"alerting {name in alerting}",
            f"in an alert {not alert_words.isdisjoint(_stems(name))}",
            *_stems(name),
        ]
        crossed = [f"{trait} & {context}" for trait in traits for context in (*symptoms, f"{len(alerts)}")]
        candidates.append([*traits, *crossed, *(f"{name} & {each}" for each in (*operations, pattern))])
    return candidates


def alert_figures(summary: str) -> tuple[float | None, float | None]:
    """The percentage of requests that fail and the latency in seconds, where an alert's text gives them."""
    failing_pct = latency_s = None
    for clause in summary.rpartition(": ")[2].split(", "):
        quantities = {unit: float(number) for number, unit in re.findall(r"(\d[\d.]*)(%|s\b)", clause)}
        if "fail" in clause:
            failing_pct = quantities.get("%")
        elif "latency" in clause:
            latency_s = quantities.get("s")
    return failing_pct, latency_s


def _symptoms(summary: str) -> Iterator[str]:
    """Each kind of symptom, and again with its rough size."""
    failing_pct, latency_s = alert_figures(summary)
    if failing_pct is not None:
        yield from ("failing", f"failing {failing_pct // 20}")
    if latency_s is not None:
        yield from ("late", f"late {int(10 * latency_s).bit_length()}")
    if failing_pct is None and latency_s is None:
        yield "other"


def _stems(text: str) -> list[str]:
    return [word[:4] for word in re.findall(r"[a-z]+", text.lower())]
