"""What the rest of a run is likely to cost, found without asking a model."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, cycle, islice
from statistics import fmean
from typing import Any, NamedTuple

from incident_env.catalog.actions import SHELL
from incident_env.catalog.loader import open_catalog
from incident_env.episode.actions import FALSE_ALARM, Action
from incident_env.episode.episode import Episode
from incident_env.episode.records import Known, Record
from incident_env.episode.resolution import shows_rewards
from incident_env.errors import InputError
from incident_env.evaluation.agents import AgentFailure, find_agent
from incident_env.evaluation.costs.prices import Price, Prices
from incident_env.evaluation.llm_judge import judge_request, observation_allowance
from incident_env.evaluation.player import play
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.statistics.outcomes import Outcome, Usage
from incident_env.llm.conversation import Conversation
from incident_env.llm.exchange import Request
from incident_env.llm.litellm_import import load_litellm
from incident_env.llm.settings import ModelSettings

SAMPLE = 3  # incidents of a task that are rehearsed, and the fewest records that are trusted instead
REPLY_TOKENS = 150  # assumed: an action and a few sentences
VERDICT_TOKENS = 50  # assumed, for each step

_FRAMING_TOKENS = 4  # around each message
_STAND_IN = "runbook"
# It plays no raw task, so in one of those these stand for a model's steps.
_TOUR = (
    "kubectl get pods -A",
    "kubectl get events -A | tail -40",
    "kubectl get deployments,services -A",
    "kubectl describe pods -n kube-system | head -120",
    "kubectl get deployments -A -o yaml | head -150",
) * 3


class _Load(NamedTuple):
    """What one model is asked."""

    requests: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0


_Loads = dict[str, _Load]  # by role: "player" and "judge"


class Bill(NamedTuple):
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None


class Forecast:
    """Of the episodes that are missing, with their judging. Its attributes are what `--json` prints."""

    def __init__(self, run: Run, store: RunStore, prices: Prices) -> None:
        missing, outcomes = list(store.missing()), list(chain.from_iterable(store.incidents()))
        models = {role: settings.model for role, settings in _roles(run).items()}
        tasks = defaultdict(list)
        for job in missing if models else ():
            tasks[job.task_id].append(job)
        expected, longest, measured = [], [], 0
        for task_id, jobs in tasks.items():
            records = [_rehearse(run, job) for job in jobs[:SAMPLE]]
            earlier = _recorded_loads(run, [outcome for outcome in outcomes if outcome.task_id == task_id])
            measured += bool(earlier)
            expected.append((len(jobs), earlier or [_loads(run, record) for record in records]))
            longest.append((len(jobs), [_loads(run, _stretched(record)) for record in records]))
        role_prices = {role: prices.of(model) for role, model in models.items()}
        self.run_id = run.id
        self.agent = run.agent.label
        self.planned = len(outcomes) + len(missing)
        self.missing = len(missing)
        self.spent_usd = store.spending.total_usd
        self.expected = _bill(expected, role_prices)
        self.at_step_limit = _bill(longest, role_prices)  # if no episode ended early
        self.prices = {model: prices.of(model) for model in models.values()}
        self.method = list(_method(run, len(tasks), measured))

    def as_json(self) -> dict[str, Any]:
        return {
            "dry_run": True,
            **vars(self),
            "expected": self.expected._asdict(),
            "at_step_limit": self.at_step_limit._asdict(),
            "prices": {model: price and price._asdict() for model, price in self.prices.items()},
        }


def _roles(run: Run) -> dict[str, ModelSettings]:
    roles = {"player": run.agent.settings, "judge": run.judge}
    return {role: settings for role, settings in roles.items() if settings}


def _is_raw(run: Run, task_id: str) -> bool:
    return bool(open_catalog(run.arguments.catalog).task(task_id).raw)


def _toured(run: Run, job: Job) -> Record:
    episode = Episode(run.arguments.model_copy(update={"task_id": job.task_id}), job.seed)
    for command in _TOUR[: episode.max_steps - 1]:
        episode.step(Action(SHELL, command=command))
    episode.step(Action("declare_rca", FALSE_ALARM))
    return episode.record(run.agent.label)


def _rehearse(run: Run, job: Job) -> Record:
    if _is_raw(run, job.task_id):
        return _toured(run, job)
    try:
        return play(replace(run, agent=find_agent(_STAND_IN), server=None, knowledge=None), job)
    except AgentFailure as failure:
        raise InputError(f"no estimate, since {_STAND_IN} failed on {job}, {failure}") from None


def _stretched(record: Record) -> Record:
    """As if the agent had gone over the same ground until its steps ran out."""
    steps = islice(cycle(record.steps[:-1] or record.steps), record.briefing_data["max_steps"])
    return record.model_copy(update={"steps": list(steps)})


def _recorded_loads(run: Run, outcomes: Sequence[Outcome]) -> list[_Loads]:
    def load(requests: int, usage: Usage) -> _Load:
        return _Load(requests, usage.prompt_tokens, usage.completion_tokens)

    loads = [
        {"player": load(outcome.steps, outcome.usage), "judge": load(1, outcome.judge_usage)}
        for outcome in outcomes
        if not outcome.used_fallback
    ]
    counted = [each for each in loads if all(each[role].prompt_tokens for role in _roles(run))]
    return counted if len(counted) >= SAMPLE else []


def _loads(run: Run, record: Record) -> _Loads:
    loads, steps = {}, len(record.steps)
    if player := run.agent.settings:
        rewarded = shows_rewards(run.arguments.model_copy(update={"task_id": record.task_id}))
        known = run.knowledge.handbook().known if run.knowledge else None
        prompt_tokens = sum(map(_request_tokens, _requests(record, player, rewarded, known)))
        loads["player"] = _Load(steps, prompt_tokens, steps * REPLY_TOKENS)
    if run.judge:
        request = judge_request(record, run.judge, observation_allowance(record, run.judge))
        loads["judge"] = _Load(1, _request_tokens(request), steps * VERDICT_TOKENS)
    return loads


def _requests(
    record: Record, settings: ModelSettings, rewarded: bool, known: Known | None
) -> Iterator[Request]:
    """What a model would have been sent, had it taken the record's actions."""
    conversation = Conversation(
        record.briefing, record.briefing_data, settings.mode, rewarded, known, prompt=settings.prompt
    )
    for step in record.steps:
        conversation.fit(settings.history_chars)
        yield conversation.request()
        conversation.add(step.played(), step.observation, step.reward if rewarded else None)


def _request_tokens(request: Request) -> int:
    messages = request["messages"]
    texts = [message["content"] for message in messages]
    texts += [json.dumps(message["tool_calls"]) for message in messages if "tool_calls" in message]
    texts += [json.dumps(schemas) for name, schemas in request.items() if name != "messages"]
    return sum(map(_tokens, texts)) + _FRAMING_TOKENS * len(messages)


@functools.lru_cache(maxsize=1024)
def _tokens(text: str) -> int:
    """By the one tokenizer that litellm ships. A model's own would have to be downloaded."""
    return len(load_litellm().encoding.encode(text, disallowed_special=()))


def _bill(tasks: list[tuple[int, list[_Loads]]], prices: dict[str, Price | None]) -> Bill:
    """`tasks` has, for each, the number of episodes to come and a sample of what one takes."""
    usages, requests = [], 0.0
    for episodes, sample in tasks:
        for role, price in prices.items():
            columns = zip(*(loads[role] for loads in sample), strict=True)
            asked, prompt, completion = (episodes * fmean(column) for column in columns)
            requests += asked
            usages.append(Usage(round(prompt), round(completion), price and price.of(prompt, completion)))
    return Bill(round(requests), *Usage.total(usages))


def _method(run: Run, tasks: int, measured: int) -> Iterator[str]:
    if not tasks:
        yield "No model would be asked."
        return
    if measured:
        yield f"For {measured} of {tasks} tasks, the expected tokens are the mean of this run's own records."
    assumed = [f"a reply is {REPLY_TOKENS} tokens"] if run.agent.settings else []
    assumed += [f"a verdict is {VERDICT_TOKENS} tokens a step"] if run.judge else []
    yield (
        f"Where there are no records to go by, {_STAND_IN} played up to {SAMPLE} incidents of each task, "
        "and the built-in prompts for its steps were counted with the cl100k_base tokenizer, "
        f"assuming that {' and '.join(assumed)}. For the step limit, its steps were repeated."
    )
    if run.arguments.interface == SHELL:
        yield f"In a raw task, {len(_TOUR)} kubectl commands that only look stood in for {_STAND_IN}."
    if run.knowledge:
        yield "Knowledge is counted as the prompt has it. Each skill loaded or note saved is a request more."
    yield "Long reasoning, retries and a fallback would add to this, and cached prompts would cost less."
