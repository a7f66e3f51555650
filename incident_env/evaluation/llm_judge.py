"""A model's verdict on each step of a finished episode. It never touches a reward or the score."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from incident_env.episode.json_text import read_json
from incident_env.episode.records import Record, StepRecord
from incident_env.llm.client import Client
from incident_env.llm.exchange import Request, single_request
from incident_env.llm.failures import ContextExceeded
from incident_env.llm.replies import one_line
from incident_env.llm.schemas import response_format, strict_object
from incident_env.llm.settings import ModelSettings
from incident_env.llm.templates import render

MAX_FEEDBACK_CHARS = 1000
MIN_OBSERVATION_CHARS = 100  # of each, below which there is nothing left to judge

_VERDICT = strict_object(
    {"step": {"type": "integer"}, "feedback": {"type": "string"}, "score": {"type": "number"}}
)
_FORMAT = response_format("verdicts", strict_object({"verdicts": {"type": "array", "items": _VERDICT}}))


class _Verdict(BaseModel):
    step: int
    feedback: str = Field(pattern=r"\S")
    score: float = Field(ge=0, le=1)


def judge_record(record: Record, settings: ModelSettings) -> Record:
    """A copy of `record` with the model's verdicts. A step with none keeps the rule judge's, and says so.

    Raises `ProviderOutage` or `InputError` if the model cannot be asked.
    """
    request_of, chars = partial(judge_request, record, settings), observation_allowance(record, settings)
    try:
        reply = Client(settings).ask_to_fit(request_of, chars, MIN_OBSERVATION_CHARS)
    except ContextExceeded:
        why = f"the episode does not fit the context of {settings.model}"
        return record.model_copy(update={"steps": [_kept(step, why) for step in record.steps]})
    verdicts = _verdicts(reply.text)
    why = f"{reply.turn.model} gave no usable verdict"
    steps = [
        _judged(step, verdicts[step.step]) if step.step in verdicts else _kept(step, why)
        for step in record.steps
    ]
    judge = reply.turn.model if any(step.step in verdicts for step in record.steps) else record.judge
    usage = reply.turn.model_dump(include={"prompt_tokens", "completion_tokens", "cost_usd"})
    return record.model_copy(update={"steps": steps, "judge": judge, "judge_usage": usage})


def observation_allowance(record: Record, settings: ModelSettings) -> int:
    """How many characters of each observation the judge is sent at first."""
    longest = max((len(step.observation) for step in record.steps), default=0)
    share = settings.history_chars // max(len(record.steps), 1)
    return max(min(longest, share), MIN_OBSERVATION_CHARS)


def judge_request(record: Record, settings: ModelSettings, observation_chars: int) -> Request:
    """One request for the whole episode, with each observation clipped."""
    # The agent's replies are left out, so that it cannot plead with its judge, and so are rewards and the
    # rule judge's verdicts, so that this is a second opinion.
    episode = {
        "briefing": record.briefing,
        "steps": [
            {"step": step.step, "action": _action(step), "observation": step.observation[:observation_chars]}
            for step in record.steps
        ],
        "outcome": record.result.model_dump(include={"causes", "rca_correct", "recovered"}),
    }
    form = _FORMAT if settings.mode == "schema" else None
    return single_request(render("judge", steps=len(record.steps)), json.dumps(episode), form)


def _action(step: StepRecord) -> dict[str, Any] | str:
    return "(a reply that was not an action)" if step.format_error else step.action


def _verdicts(reply: str) -> dict[int, _Verdict]:
    entries = (read_json(reply, "verdicts").value or {}).get("verdicts")
    verdicts = {}
    for entry in entries if isinstance(entries, list) else []:
        with suppress(ValidationError):
            verdict = _Verdict.model_validate(entry)
            verdicts[verdict.step] = verdict
    return verdicts


def _judged(step: StepRecord, verdict: _Verdict) -> StepRecord:
    feedback = one_line(verdict.feedback, MAX_FEEDBACK_CHARS)
    return step.model_copy(update={"judge_score": verdict.score, "judge_feedback": feedback})


def _kept(step: StepRecord, why: str) -> StepRecord:
    return step.model_copy(update={"judge_feedback": f"{step.judge_feedback} (Rule judge: {why}.)"})
