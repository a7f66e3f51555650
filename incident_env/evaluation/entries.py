"""A record made ready for the store. Workers do that, since the one process that writes serves them all."""

from typing import NamedTuple, Self

from incident_env.episode.records import Record, Turn
from incident_env.episode.trajectories import line_of
from incident_env.evaluation.costs.prices import Prices, judges_turn, model_turns
from incident_env.evaluation.runs import Job, Run
from incident_env.evaluation.statistics.outcomes import Outcome


class Entry(NamedTuple):
    """All that the store reads of a record."""

    job: Job
    agent: str
    outcome: Outcome
    turns: list[Turn]  # in which a model was asked, the judge included
    unmetered: str | None  # a model whose provider counted no tokens

    @classmethod
    def of(cls, record: Record, run: Run) -> Self:
        player, judged = run.agent.settings, judges_turn(record, run.judge_model)
        unmetered = None
        if player and not any(step.prompt_tokens or step.cost_usd for step in record.steps):
            unmetered = (record.steps[-1].model if record.steps else None) or player.model
        elif judged and not (judged.prompt_tokens or judged.cost_usd):
            unmetered = run.judge_model
        job = Job(record.task_id, record.seed, record.trial)
        turns = model_turns([*record.steps, *([judged] if judged else [])])
        return cls(job, record.agent, Outcome.of(record), turns, unmetered)


class Filing(NamedTuple):
    """A new record: its line for the file, and its entry."""

    line: bytes
    entry: Entry

    @classmethod
    def of(cls, record: Record, run: Run, prices: Prices) -> Self:
        record = prices.applied(record, run.judge_model)
        return cls(line_of(record), Entry.of(record, run))
