"""The whole of a run, as `eval` prints it."""

from collections import Counter, defaultdict
from functools import partial
from itertools import chain
from typing import Any

from incident_env.evaluation.programs.spec import ProgramSpec
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runner import Troubles
from incident_env.evaluation.runs import Run
from incident_env.evaluation.statistics.outcomes import GROUPINGS, Usage, grouped, groupings_json, in_order
from incident_env.evaluation.statistics.summary import Summary, Tally
from incident_env.knowledge.folders import Knowledge
from incident_env.version import WORLD_VERSION


class KnowledgeUse:
    """Its attributes are what `--json` prints."""

    def __init__(self, knowledge: Knowledge, store: RunStore) -> None:
        self.hash = knowledge.with_notes(knowledge.read_notes()).handbook().known.hash  # as the run leaves it
        self.frozen = knowledge.frozen
        self.skills_loaded: Counter[str] = Counter()  # in how many episodes
        self.notes: list[dict[str, object]] = []  # each with the episode that saved it
        for outcome in chain.from_iterable(store.incidents()):
            self.skills_loaded.update(outcome.skills)
            self.notes += [
                {"text": text, "task_id": outcome.task_id, "seed": outcome.seed} for text in outcome.notes
            ]


class Report:
    def __init__(self, run: Run, store: RunStore, troubles: Troubles) -> None:
        self.run_id = run.id
        self.agent = run.agent.label
        self.split = run.arguments.split
        self.interface = run.arguments.interface
        self.max_steps = run.arguments.max_steps  # None where each task has its own
        self.time_limit_s = run.agent.time_limit_s if isinstance(run.agent, ProgramSpec) else None
        self.trajectories = store.path
        self.trials = store.plan.trials
        self.planned = len(store.plan)
        self.missing = store.count_missing()
        self.unrecorded = store.unrecorded  # played and scored, but the disk was full or read-only
        self.spent_usd = store.spending.total_usd  # by the run, whatever the command
        self.troubles = troubles
        self.knowledge = KnowledgeUse(run.knowledge, store) if run.knowledge else None
        self._add_up(store, judged=run.judge is not None)

    def _add_up(self, store: RunStore, *, judged: bool) -> None:
        tally = partial(Tally, self.trials)
        overall, fallback = tally(), tally()
        groups: dict[str, dict[str, Tally]] = {by: defaultdict(tally) for by in GROUPINGS}
        self.program_endings: Counter[str] = Counter()
        self.withheld = 0  # episodes whose mechanisms a server keeps to itself
        self.unjudged = 0  # episodes that have the rules' feedback though a model was to judge them
        self.judge_usage = Usage()
        for trials in store.incidents():
            own = [trial for trial in trials if not trial.used_fallback]
            overall.add(own)
            fallback.add([trial for trial in trials if trial.used_fallback])
            for by, tallies in groups.items():
                for name, members in grouped(zip(own, own, strict=True), by).items():
                    tallies[name].add(members)
            self.program_endings.update(trial.program_ending for trial in own if trial.program_ending)
            self.withheld += sum(not trial.mechanisms for trial in own)
            self.unjudged += sum(judged and trial.rule_judged for trial in trials)
            self.judge_usage = Usage.total([self.judge_usage, *(trial.judge_usage for trial in trials)])
        self.fallback = Summary(fallback)  # of the episodes in which the fallback answered a step
        self.overall = Summary(overall)  # of those that the agent played alone, as are the groups
        self.by = {
            by: {name: Summary(group) for name, group in in_order(tallies, by).items()}
            for by, tallies in groups.items()
        }

    def as_json(self) -> dict[str, Any]:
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
            **{name: each for name, each in vars(self.troubles).items() if name != "last_cause"},
            "unrecorded_episodes": self.unrecorded,
            "unjudged": self.unjudged,
            "judge_usage": self.judge_usage._asdict(),
            "spent_usd": self.spent_usd,
            "fallback": self.fallback.as_json(),
            **groupings_json(self.by),
            "withheld": self.withheld,
            "knowledge": vars(self.knowledge) if self.knowledge else None,
            "trajectories": str(self.trajectories),
        }
