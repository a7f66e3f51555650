"""Playing every shortcut on the same incidents."""

from collections.abc import Callable, Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean
from typing import NamedTuple

from incident_env.catalog.task import MAX_STEPS
from incident_env.episode.agent import Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.resolution import shows_rewards, task_of
from incident_env.errors import InputError, check_name
from incident_env.evaluation.agents import AgentSpec, find_agent
from incident_env.evaluation.statistics.intervals import Estimate, bounded_mean

REFERENCE = "runbook"
ALWAYS_NONE = "always-none"
FLOORS = ("idle", "random")
DEEPEST_SPAN = "deepest-span"
RESTARTS = "restart-until-healed"
# Each of these blames the service that one signal points at.
SIGNALS = (
    "blame-alert",
    "most-errors",
    "highest-cpu",
    "latest-change",
    "grep-logs",
    "classifier",
    DEEPEST_SPAN,
)
AGENTS = (REFERENCE, *FLOORS, ALWAYS_NONE, RESTARTS, *SIGNALS)
# And each of these the one that a single command points at.
SHELL_SIGNALS = (
    "unready-pod",
    "warning-events",
    "newest-replicaset",
    "topk-errors",
    "topk-error-share",
    "topk-latency",
    "topk-slowdown",
    "topk-cpu",
    "topk-memory",
)
# These play the raw tasks, and the others do not.
RAW_SHORTCUTS = (
    "newest-object",
    "most-warnings",
    "undo-recent-changes",
    "reapply-manifests",
    "slowest-peer",
    "last-emptied",
    "undo-until-healed",
)

_MAX_SEEDS_PER_CAUSE = 100
_STEPS_FOR_A_COMMAND = 5  # and for what follows it; with these, more would not change whom it points at


@dataclass(frozen=True)
class TaskAudit:
    scores: dict[str, Estimate]  # by agent
    signals: dict[str, Estimate]  # how often each points at a true cause
    false_alarms: float  # their share of the episodes that always-none played
    is_hard: bool = False  # whether the task has dials


class _Ending(NamedTuple):
    score: float
    false_alarm: bool
    named_a_cause: bool


def agents_of(arguments: Arguments, only: Collection[str] = (), *, raw: bool = False) -> list[str]:
    """Those that an audit plays. `always-none` is always one, since it finds the false alarms."""
    known = [*AGENTS, *SHELL_SIGNALS] if arguments.interface == "shell" else list(AGENTS)
    known = [ALWAYS_NONE, *RAW_SHORTCUTS] if raw else known
    for name in only:
        if name in RAW_SHORTCUTS and not raw:
            raise InputError(f"{name} needs a raw task, such as --task kubernetes")
        if name in SHELL_SIGNALS and name not in known and not raw:
            raise InputError(f"{name} needs --interface shell")
        check_name("agent", name, known)
    return [name for name in known if not only or name in only or name == ALWAYS_NONE]


def audit_task(
    arguments: Arguments, names: Sequence[str], episodes: int, on_incident: Callable[[], object]
) -> TaskAudit:
    """Play the first `episodes` seeds that have a real cause."""
    agents = {name: find_agent(name) for name in names}
    signals = [name for name in names if name in SIGNALS + SHELL_SIGNALS]
    unhurried = arguments.model_copy(update={"max_steps": MAX_STEPS})
    endings: dict[str, list[_Ending]] = {name: [] for name in names}
    is_tight = (arguments.max_steps or MAX_STEPS) < _STEPS_FOR_A_COMMAND
    unhurried_endings: dict[str, list[_Ending]] = {
        name: [] for name in signals if is_tight or name in SIGNALS
    }

    # A raw incident costs much more to draw than to copy.
    recipe, started = task_of(arguments).raw, lru_cache(maxsize=1)(partial(Episode, arguments))

    def play(name: str, seed: int, played: Arguments = arguments) -> _Ending:
        return _play(agents[name], deepcopy(started(seed)) if recipe else Episode(played, seed), arguments)

    incidents = 0
    for seed in range(_MAX_SEEDS_PER_CAUSE * episodes):
        endings[ALWAYS_NONE].append(play(ALWAYS_NONE, seed))
        if endings[ALWAYS_NONE][-1].false_alarm:
            continue
        for name in names:
            if name != ALWAYS_NONE:
                endings[name].append(play(name, seed))
        for name in unhurried_endings:
            unhurried_endings[name].append(play(name, seed, unhurried))
        on_incident()
        incidents += 1
        if incidents == episodes:
            break
    else:
        raise InputError(f"task '{arguments.task_id}' has too few incidents with a real cause to audit")
    return TaskAudit(
        scores={name: bounded_mean([each.score for each in endings[name]]) for name in names},
        signals={name: _hit_rate(endings[name], unhurried_endings.get(name, [])) for name in signals},
        false_alarms=fmean(each.false_alarm for each in endings[ALWAYS_NONE]),
        is_hard=bool(recipe and recipe.hardness),
    )


def _hit_rate(*runs: list[_Ending]) -> Estimate:
    """The best of the runs, so that a step limit cannot hide a signal that gives the cause away."""
    return bounded_mean(max(([float(each.named_a_cause) for each in run] for run in runs), key=sum))


def _play(spec: AgentSpec, episode: Episode, audited: Arguments) -> _Ending:
    agent = spec.make(catalog=audited.catalog)
    rewarded, latest = shows_rewards(episode.arguments), episode.briefing
    if train := getattr(agent, "train", None):  # once for each task: the agent keeps what it learns
        train(**dict(audited))
    while latest.result is None:
        observation = Observation(latest.message, latest.data, latest.reward if rewarded else None)
        latest = episode.step(agent.act(observation))
    result, declared = latest.result, {claim.split()[0] for claim in latest.data.get("declared", ())}
    return _Ending(result.score, not result.causes, any(each.service in declared for each in result.causes))
