"""One trial: rounds of exercises that fill a library, and an exam before the first and after each."""

import logging
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path

from incident_env.learning.curation import Curation
from incident_env.learning.events import EVENTS, Event, Examined, Planned, Prepared, Reviewed, Worked
from incident_env.learning.exam import Exam
from incident_env.learning.journal import Journal
from incident_env.learning.roles.budgeted_shell import BudgetedShell
from incident_env.learning.roles.interfaces import Claim, Situation, Task, Team, Work
from incident_env.learning.roles.planner import carry_out
from incident_env.learning.roles.skills import SkillLibrary
from incident_env.learning.settings import LearningSettings
from incident_env.operations.drills import DRILLS, TOPICS, Drill, reserved_topic
from incident_env.operations.ground import Ground
from incident_env.operations.shell import Shell
from incident_env.world.draws import key_of

PROPOSALS = 3  # times that the curriculum is asked, for one round

_RUNNING_STATE = (
    "kubectl get deployments -A | head -n 40",
    "curl -s $PROMETHEUS_URL/api/v1/alerts",
)

Step = tuple[int, Callable[[], Event]]  # a round, and what brings about its next event

_log = logging.getLogger(__name__)


class Trial:
    def __init__(
        self, settings: LearningSettings, ground: Ground, team: Team, number: int, path: Path
    ) -> None:
        self._settings, self._team = settings, team
        self._services = (ground.service, ground.gateway)
        key = key_of("learn", settings.seed, settings.salt, number)
        self._shell = Shell(ground.simulation(key), observe_only=settings.observe_only)
        self._opening = self._shell.snapshot()
        self.exam = Exam(ground, key)
        self.library = SkillLibrary(settings.known)
        self._journal = Journal(path, EVENTS)
        self.events = self._journal.lines
        self._history: list[Work] = []
        self._queue: list[Task] = []
        self._validated_at = 0  # the count of the cluster's writes

    def play(self, before: Callable[[int, int], None]) -> Iterator[Event]:
        """All its events, from the journal as far as that goes. `before` gets a new one's round and place."""
        for place, (round, make) in enumerate(self._steps()):
            if place < len(self.events):
                self._replay(self.events[place])
            else:
                before(round, place)
                self._journal.append(make())
            self._absorb(self.events[place])
            yield self.events[place]

    def _steps(self) -> Iterator[Step]:
        yield 0, self._prepare
        for round in range(self._settings.rounds + 1):
            if round:
                yield round, partial(self._plan, round)
                for task in self._queue:
                    yield round, partial(self._work, round, task)
                yield round, partial(self._review, round)
            for drill in drills_of(self._settings):
                for repeat in range(self._settings.repeats):
                    yield round, partial(self._examine, round, drill, repeat)

    def _replay(self, event: Event) -> None:
        """The world is a pure function of its commands, so running them again restores it."""
        if isinstance(event, Worked):
            for exchange in event.work.exchanges:
                self._shell.run(exchange.command)

    def _absorb(self, event: Event) -> None:
        if isinstance(event, Planned):
            self._queue = event.queue
        elif not isinstance(event, Examined):
            for change in event.changes:
                self.library.apply(change)
        if isinstance(event, Worked):
            self._history.append(event.work)
        elif isinstance(event, Reviewed):
            self._validated_at = self._shell.changes

    def _curation(self) -> Curation:
        """On a draft of the library, which takes the changes only once they are in the journal."""
        now, at_first = (lambda: self._shell.snapshot().run), (lambda: self._opening.snapshot().run)
        return Curation(deepcopy(self.library), self._team.curator, now, at_first)

    def _prepare(self) -> Prepared:
        curation = self._curation()
        curation.revalidate()
        for name, log in self._settings.logs:
            if not (claims := self._team.curator.read_log(log, curation.known())):
                _log.warning("warning: the curator found no command to make a skill of in %s", name)
            curation.consider(_from(name, claims))
        return Prepared(changes=curation.changes)

    def _plan(self, round: int) -> Planned:
        settings, budgeted = self._settings, BudgetedShell(self._shell.snapshot().run, len(_RUNNING_STATE))
        state = [budgeted.run(command) for command in _RUNNING_STATE]
        queue: list[Task] = []
        refused: list[str] = []
        for _ in range(PROPOSALS):
            if missing := settings.tasks_per_round - len(queue):
                given = settings.areas, settings.documentation, settings.observe_only
                situation = Situation(
                    self._services, state, self._history, *given, list(TOPICS), queue, refused
                )
                for task in self._team.curriculum.propose(situation, missing)[:missing]:
                    if objection := self._objection(task, queue):
                        refused.append(f"{task.text} ({objection})")
                    else:
                        queue.append(task)
        return Planned(round=round, running_state=state, queue=queue, refused=refused)

    def _objection(self, task: Task, queue: list[Task]) -> str:
        text = task.text
        for name in self._services:  # which may be called "health"
            text = text.replace(f" {name}", " it")
        if topic := reserved_topic(text):
            return f"{topic} is kept for the evaluation"
        if task.acts and self._settings.observe_only:
            return "this run only observes"
        return "it is in this round already" if task in queue else ""

    def _work(self, round: int, task: Task) -> Worked:
        budgeted = BudgetedShell(self._shell.run, self._settings.max_steps)
        work = carry_out(task, self._services, self.library, self._team, budgeted)
        curation = self._curation()
        if work.exchanges:
            curation.consider(_from(f"round {round}", self._team.curator.extract(work, curation.known())))
        return Worked(round=round, work=work, changes=curation.changes)

    def _review(self, round: int) -> Reviewed:
        curation = self._curation()
        curation.settle_conflicts()
        if self._shell.changes != self._validated_at:
            curation.revalidate()
        return Reviewed(round=round, changes=curation.changes)

    def _examine(self, round: int, drill: Drill, repeat: int) -> Examined:
        passed, works = self.exam.sit(drill, repeat, self._settings.spare_steps, self.library, self._team)
        return Examined(round=round, drill=drill.id, repeat=repeat, passed=passed, works=works)


def drills_of(settings: LearningSettings) -> list[Drill]:
    return [drill for drill in DRILLS if drill.level in settings.levels]


def _from(source: str, claims: list[Claim]) -> list[Claim]:
    return [
        each.model_copy(update={"skill": each.skill.model_copy(update={"source": source})}) for each in claims
    ]
