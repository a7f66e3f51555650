"""The whole of a run, as `eval` prints it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from incident_env.evaluation.programs.spec import ProgramSpec
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runner import Troubles
from incident_env.evaluation.runs import Run
from incident_env.evaluation.statistics.outcomes import GROUPINGS, Usage, grouped, in_order
from incident_env.evaluation.statistics.summary import Summary, Tally
from incident_env.knowledge.folders import Knowledge
from incident_env.version import WORLD_VERSION


@dataclass
class KnowledgeUse:
    hash: str  # of the knowledge as the run leaves it
    frozen: bool
    skills_loaded: Counter[str] = field(default_factory=Counter)  # in how many episodes
    notes: list[dict[str, object]] = field(default_factory=list)  # each with the episode that saved it

    @classmethod
    def of(cls, knowledge: Knowledge, store: RunStore) -> Self:
        now = knowledge.with_notes(knowledge.read_notes())
        use = cls(now.handbook().known.hash, knowledge.frozen)
        for outcome in chain.from_iterable(store.incidents()):
            use.skills_loaded.update(outcome.skills)
            use.notes += [
                {"text": text, "task_id": outcome.task_id, "seed": outcome.seed} for text in outcome.notes
            ]
        return use


@dataclass(frozen=True)
class Report:
    run_id: str
    agent: str
    interface: str
    max_steps: int | None  # None where each task has its own
    time_limit_s: float | None  # of a program
    program_endings: Counter[str]
    trajectories: Path
    trials: int
    planned: int
    missing: int
    unrecorded: int  # played and scored, but the disk was full or read-only
    overall: Summary  # of the episodes that the agent played alone
    by: dict[str, dict[str, Summary]]  # likewise, for each group of each of `GROUPINGS`
    withheld: int  # of those, the ones whose mechanisms a server keeps to itself
    fallback: Summary  # of the episodes in which the fallback answered a step
    unjudged: int  # have the rules' feedback though a model was to judge them
    judge_usage: Usage
    spent_usd: float | None  # by the run, whatever the command
    troubles: Troubles
    knowledge: KnowledgeUse | None

    @classmethod
    def of(cls, run: Run, store: RunStore, troubles: Troubles) -> Self:
        tally = partial(Tally, store.plan.trials)
        overall, fallback = tally(), tally()
        groups: dict[str, dict[str, Tally]] = {by: defaultdict(tally) for by in GROUPINGS}
        withheld, rule_judged, judge_usage = 0, 0, Usage()
        endings: Counter[str] = Counter()
        for trials in store.incidents():
            own = [trial for trial in trials if not trial.used_fallback]
            overall.add(own)
            fallback.add([trial for trial in trials if trial.used_fallback])
            for by, tallies in groups.items():
                for name, members in grouped(zip(own, own, strict=True), by).items():
                    tallies[name].add(members)
            withheld += sum(not trial.mechanisms for trial in own)
            endings.update(trial.program_ending for trial in own if trial.program_ending)
            rule_judged += sum(trial.rule_judged for trial in trials)
            judge_usage = Usage.total([judge_usage, *(trial.judge_usage for trial in trials)])
        return cls(
            run_id=run.id,
            agent=run.agent.label,
            interface=run.arguments.interface,
            max_steps=run.arguments.max_steps,
            time_limit_s=run.agent.time_limit_s if isinstance(run.agent, ProgramSpec) else None,
            program_endings=endings,
            trajectories=store.path,
            trials=store.plan.trials,
            planned=len(store.plan),
            missing=store.count_missing(),
            unrecorded=store.unrecorded,
            overall=overall.summary(),
            by={
                by: {name: group.summary() for name, group in in_order(tallies, by).items()}
                for by, tallies in groups.items()
            },
            withheld=withheld,
            fallback=fallback.summary(),
            unjudged=rule_judged if run.judge else 0,
            judge_usage=judge_usage,
            spent_usd=store.spending.total_usd,
            troubles=troubles,
            knowledge=KnowledgeUse.of(run.knowledge, store) if run.knowledge else None,
        )

    def as_json(self) -> dict[str, Any]:
        groupings = {
            GROUPINGS[by].plural: {name: summary.as_json() for name, summary in groups.items()}
            for by, groups in self.by.items()
        }
        return {
            "run_id": self.run_id,
            "agent": self.agent,
            "world_version": WORLD_VERSION,
            "interface": self.interface,
            "max_steps": self.max_steps,
            "time_limit_s": self.time_limit_s,
            "program_endings": dict(self.program_endings),
            "finished": not self.missing,
            "stopped": self.troubles.stopped,
            "planned": self.planned,
            "trials": self.trials,
            **self.overall.as_json(),
            "provider_errors": self.troubles.provider_errors,
            "provider_refusals": self.troubles.provider_refusals,
            "agent_errors": self.troubles.agent_errors,
            "judge_errors": self.troubles.judge_errors,
            "workers_lost": self.troubles.workers_lost,
            "unrecorded_episodes": self.unrecorded,
            "unjudged": self.unjudged,
            "judge_usage": self.judge_usage._asdict(),
            "spent_usd": self.spent_usd,
            "fallback": self.fallback.as_json(),
            **groupings,
            "withheld": self.withheld,
            "knowledge": vars(self.knowledge) if self.knowledge else None,
            "trajectories": str(self.trajectories),
        }
