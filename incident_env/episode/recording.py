"""A finished episode as its record holds it: each step judged, and with every service's health."""

from functools import lru_cache

from incident_env.episode import records
from incident_env.episode.actions import Unreadable
from incident_env.episode.arguments import Arguments
from incident_env.episode.judge import Health, Played, Verdict, judge, judge_raw
from incident_env.episode.records import Fields, Record, Result, StepRecord

# They give fields the order and the defaults that the models would.
_BLANK_RECORD, _BLANK_STEP = (
    {name: field.default for name, field in model.model_fields.items()} for model in (Record, StepRecord)
)


def step_fields(played: list[Played], first_health: Health, result: Result, *, raw: bool) -> list[Fields]:
    verdicts = judge_raw(played, result) if raw else judge(played, first_health, result)
    return list(map(_step, played, verdicts))


def _step(played: Played, verdict: Verdict) -> Fields:
    action, transition, _, health = played
    return {
        **_BLANK_STEP,
        "step": transition.step,
        "action": action.text if isinstance(action, Unreadable) else action.as_dict(),
        "format_error": isinstance(action, Unreadable),
        "observation": transition.message,
        "data": transition.data,
        "reward": float(transition.reward),
        "judge_score": verdict.score,
        "judge_feedback": verdict.feedback,
        "health": health,
    }


def heading(arguments: Arguments, agent: str, run_id: str | None) -> Fields:
    """A record's fields, with those filled in that do not depend on the seed or the play."""
    recorded, own_run_id = _labels(arguments, agent)
    return {
        **_BLANK_RECORD,
        "run_id": run_id or own_run_id,
        "task_id": arguments.task_id,
        "split": arguments.split,
        "agent": agent,
        "arguments": recorded | {"faults": list(arguments.faults)},  # a copy, list and all
    }


@lru_cache(maxsize=256)
def _labels(arguments: Arguments, agent: str) -> tuple[Fields, str]:
    recorded = arguments.recorded()
    of_run = recorded | {"task_id": None, "max_steps": None}  # a run may span tasks
    return recorded, records.run_id(agent=agent, arguments=of_run)
