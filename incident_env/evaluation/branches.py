"""Branches of a recorded episode: the same up to some step, then a mistake, then the rest of its plan.

A branch needs no agent, so it costs no tokens and works for a model's or a person's record alike. But its
later actions were chosen by someone who had not made the mistake, and had since learnt more. So it can show
that an action does harm, and never that one is good: only branches that score lower are kept.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.briefing import is_raw
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record
from incident_env.evaluation.branch_marks import marked
from incident_env.world.draws import Draws, key_of

_Plan = Sequence[Action | Unreadable]


def branches(record: Record, episode: Episode, tries: int) -> Iterator[Record]:
    """`episode` is the record's incident before its first step. Each step gets `tries` draws of a mistake."""
    plan = [step.played() for step in record.steps]
    briefing = record.briefing_data
    if is_raw(briefing):  # It lists nothing, so the wrong targets are the workloads of other services.
        briefing = briefing | {"services": [f"deployment/{name}" for name in record.health]}
    for index, step in enumerate(record.steps):
        draws = Draws(key_of("branch", record.task_id, record.seed, step.step))
        rest = plan[index:]
        drawn = [_mistake(rest, briefing, draws) for _ in range(tries)]
        for mistake in dict.fromkeys(drawn):
            if mistake is None or mistake == rest[0] or "error" in step.data:
                continue
            branch = _best_sequel(episode, mistake, rest)
            if branch and _score(branch) < record.final_score:
                yield marked(branch.record(record.agent), record, step.step)
        episode.step(rest[0])


def _mistake(rest: _Plan, briefing: dict[str, Any], draws: Draws) -> Action | None:
    """A remedy or a declaration that is still to come, taken now, as it is or with one field changed.

    Never a look: what that is worth depends on what the agent would have made of it.
    """
    deeds = [
        action for action in rest if isinstance(action, Action) and _role(action) in ("remedy", "declaration")
    ]
    if not deeds:
        return None
    # Most of a plan's deeds are its declaration, and to declare too soon would crowd out other mistakes.
    deed = draws.choice([deeds[0]] * 2 + deeds)
    variants = [deed, deed._replace(target=_one_changed(deed.target, briefing["services"], draws))]
    if _role(deed) == "remedy":
        remedies = [name for name in briefing["action_types"] if ACTION_TYPES[name].role == "remedy"]
        variants += [Action(draws.choice(remedies), deed.target)] if remedies else []
    elif deed.field:
        variants.append(deed._replace(field=""))
    elif deed.fault_type and briefing["fault_types"]:
        variants.append(
            deed._replace(fault_type=_one_changed(deed.fault_type, briefing["fault_types"], draws))
        )
    return draws.choice(variants)


def _one_changed(listed: str, known: Sequence[str], draws: Draws) -> str:
    names = listed.split(",")
    names[draws.choice(range(len(names)))] = draws.choice(known)
    return ",".join(names)


def _best_sequel(episode: Episode, mistake: Action, rest: _Plan) -> Episode | None:
    """The best ending after the mistake, or None if that is refused or the plan cannot end the episode.

    It may have done the work of one of the plan's remedies, so the plan is also tried without each.
    """
    fork = deepcopy(episode)
    if "error" in fork.step(mistake).data:
        return None
    if fork.done:
        return fork
    sequels = [
        rest,
        *([*rest[:n], *rest[n + 1 :]] for n, action in enumerate(rest) if _role(action) == "remedy"),
    ]
    endings = [_played_on(deepcopy(fork), sequel) for sequel in sequels]
    return max((ending for ending in endings if ending.done), key=_score, default=None)


def _played_on(episode: Episode, plan: _Plan) -> Episode:
    for action in plan:
        if not episode.done:
            episode.step(action)
    return episode


def _role(action: Action | Unreadable) -> str | None:
    known = ACTION_TYPES.get(action.action_type) if isinstance(action, Action) else None
    return known.role if known else None


def _score(episode: Episode) -> float:
    return episode.result.score if episode.result else 0.0
