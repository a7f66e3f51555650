"""Leaderboards of agents. A board is one set of incidents, and ranks the runs that played all of them.

So no figure pools two runs or two versions, and no two runs are ranked on different problems.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict

from incident_env.catalog.loader import Catalog
from incident_env.console.index import Draw, Index
from incident_env.console.json_values import Json
from incident_env.evaluation.audit.playing import AGENTS, REFERENCE, SHELL_SIGNALS
from incident_env.evaluation.statistics.intervals import bounded_mean
from incident_env.evaluation.statistics.outcomes import Outcome, Usage, grouped, trial_mean
from incident_env.evaluation.statistics.recorded_runs import Incident, RecordedRun

MAX_BOARDS = 100
SHORTCUTS = frozenset(AGENTS + SHELL_SIGNALS) - {REFERENCE}

_NAMED_TASKS = 3
_Trials = Sequence[Outcome]  # of one incident


def agent_boards(index: Index, catalog: Catalog, in_play: Collection[Draw] | None = ()) -> Json:
    """What would tell the cause of a private incident is left out, and of one `in_play`: if None, of any."""

    def is_secret(draw: Draw) -> bool:
        return in_play is None or draw in in_play or draw in index.private

    players: dict[tuple[int, Incident], list[RecordedRun]] = defaultdict(list)
    for run in index.runs.values():
        for incident in run.incidents:
            players[run.world_version, incident].append(run)
    sets = sorted(dict.fromkeys(_incident_sets(index)), key=lambda each: -len(each[1]))
    boards: list[Json] = []
    for version, incidents in sets[:MAX_BOARDS]:
        candidates = min((players[version, incident] for incident in incidents), key=len)
        runs = [run for run in candidates if incidents <= run.incidents.keys()]
        draws = frozenset(index.draws[incident] for incident in incidents)
        board = _board(runs, incidents, profiled=not any(map(is_secret, draws)))
        boards.append(board | _heading(incidents, draws, catalog) | {"world_version": version})
    boards.sort(key=lambda board: (-board["world_version"], -len(board["runs"])))
    return {
        "boards": boards,
        "boards_left_out": len(sets[MAX_BOARDS:]),
        "notes": [note for draw, note in index.notes if not is_secret(draw)],
    }


def _incident_sets(index: Index) -> Iterator[tuple[int, frozenset[Incident]]]:
    """What each run played, with its world version. The classic tasks are a tutorial, and stand apart."""
    for run in index.runs.values():
        classic = frozenset(each for each in run.incidents if each.task_id in index.classic_tasks)
        for part in filter(None, (frozenset(run.incidents) - classic, classic)):
            yield run.world_version, part


def _heading(incidents: Collection[Incident], draws: Collection[Draw], catalog: Catalog) -> Json:
    tasks = sorted({draw.task_id for draw in draws})
    conditions = map(json.loads, {incident.conditions for incident in incidents})
    narrowings = sorted({words for each in conditions for words in _narrowings(each)})
    suite = None if narrowings else _suite_of(draws, catalog)
    named = suite or (", ".join(tasks) if len(tasks) <= _NAMED_TASKS else f"{len(tasks)} tasks")
    return {
        "title": " ".join([named, *narrowings[:_NAMED_TASKS]]),
        "suite": suite,
        "splits": sorted({draw.split for draw in draws}),
    }


def _narrowings(arguments: Json) -> Iterator[str]:
    if topology := arguments.get("topology"):
        yield f"on {topology}"
    if arguments.get("faults"):
        yield "with chosen faults"
    if salt_hash := arguments.get("salt_hash"):
        yield f"with salt {salt_hash!s:.6}"


def _suite_of(draws: Collection[Draw], catalog: Catalog) -> str | None:
    for suite in map(catalog.suite, catalog.files()["suite"]):
        if sum(suite.tasks.values()) == len(draws) and all(
            Draw(task, suite.split, seed) in draws for task, seed in suite.episodes()
        ):
            return suite.name
    return None


def _board(runs: Iterable[RecordedRun], incidents: frozenset[Incident], *, profiled: bool) -> Json:
    in_order = sorted(incidents)
    rows = [_row(run, [[*run.incidents[each].values()] for each in in_order], profiled) for run in runs]
    rows.sort(key=lambda row: -row["score"]["mean"])
    return {"incidents": len(incidents), "profiled": profiled, "runs": rows}


def _row(run: RecordedRun, incidents: Sequence[_Trials], profiled: bool) -> Json:
    episodes = [trial for trials in incidents for trial in trials]
    usage = Usage.total([each.usage for each in episodes])
    return {
        "run": run.run_id,
        "agent": run.agent,
        "interface": run.interface,
        "shortcut": run.agent in SHORTCUTS,
        "episodes": len(episodes),
        "fallback_episodes": len(run.fallback_trials),
        "score": _estimate(incidents, "score"),
        "success": _estimate(incidents, "success"),
        "mean_steps": sum(_means(incidents, "steps")) / len(incidents),
        "tokens_per_episode": usage.tokens / len(episodes),
        "usd_per_episode": None if usage.cost_usd is None else usage.cost_usd / len(episodes),
        "by_task": _profile(incidents, "task"),
        "by_mechanism": _profile(incidents, "mechanism") if profiled else [],
    }


def _profile(incidents: Sequence[_Trials], by: str) -> list[tuple[str, Json]]:
    groups = grouped(((trials[0], trials) for trials in incidents), by)
    return [(name, _estimate(members, "score")) for name, members in groups.items()]


def _estimate(incidents: Sequence[_Trials], measure: str) -> Json:
    return asdict(bounded_mean(_means(incidents, measure)))


def _means(incidents: Sequence[_Trials], measure: str) -> list[float]:
    return [trial_mean(trials, measure) or 0.0 for trials in incidents]
