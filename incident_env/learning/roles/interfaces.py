"""The four roles, and what passes between them. None is handed more than a shell has shown."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from incident_env.learning.roles.budgeted_shell import BudgetedShell, Exchange
from incident_env.learning.roles.frozen_model import FrozenModel
from incident_env.learning.roles.skills import Conflict, LearntSkill

Values = dict[str, float | str]


class Task(FrozenModel):
    text: str
    acts: bool = False  # it changes the cluster


class Order(FrozenModel):
    """A part of a task, for one service's agent."""

    service: str
    text: str
    skills: list[str] = []  # by name; every agent has the configurations
    needs_previous: bool = False  # it builds on the report for the order before it
    feedback: str = ""  # on an earlier try, from the manager or from a peer


class OrderReport(FrozenModel):
    order: Order
    done: bool
    summary: str
    values: Values = {}
    complaint: str = ""  # why the report that was handed over is of no use


class Verdict(FrozenModel):
    done: bool
    summary: str
    values: Values = {}


class Feedback(FrozenModel):
    kind: Literal["environment", "peer", "hierarchical"]
    to: str  # a service's agent
    text: str


class Work(FrozenModel):
    """All that happened in one task."""

    task: Task
    verdict: Verdict
    reports: list[OrderReport]
    exchanges: list[Exchange]
    feedback: list[Feedback]
    steps: int


class Situation(NamedTuple):
    """What the curriculum is steered by."""

    services: Sequence[str]
    running_state: Sequence[Exchange]
    history: Sequence[Work]
    areas: Sequence[str]
    documentation: str
    observe_only: bool
    reserved: Sequence[str]  # the topics of the evaluation
    queued: Sequence[Task] = ()  # for this round already
    refused: Sequence[str] = ()  # tasks that it has just proposed, each with why it was refused


class TaskState(NamedTuple):
    """What the manager decides on."""

    task: Task
    services: Sequence[str]  # they end with the gateway
    skills: Sequence[LearntSkill]
    reports: Sequence[OrderReport]
    last: bool  # no order can follow


class Claim(FrozenModel):
    skill: LearntSkill
    contradicts: str = ""  # the name of a known skill


class CurriculumBuilder(Protocol):
    def propose(self, situation: Situation, count: int) -> list[Task]: ...


class Manager(Protocol):
    def direct(self, state: TaskState) -> list[Order] | Verdict:
        """Orders, or the task's end."""


class ServiceAgent(Protocol):
    def work(
        self, order: Order, skills: Sequence[LearntSkill], handed: OrderReport | None
    ) -> OrderReport: ...


class Curator(Protocol):
    def extract(self, work: Work, known: Sequence[LearntSkill]) -> list[Claim]: ...

    def read_log(self, log: str, known: Sequence[LearntSkill]) -> list[Claim]:
        """From a person's notes of an incident."""

    def confirms(self, skill: LearntSkill, output: str) -> bool:
        """Whether the output of a skill's command is what the skill promises."""

    def resolve(self, conflict: Conflict, known_output: str, challenger_output: str) -> LearntSkill | None:
        """The side that is right, if it can tell. Both have passed validation just now."""


class Team(NamedTuple):
    curriculum: CurriculumBuilder
    manager: Manager
    agents: Callable[[BudgetedShell], ServiceAgent]  # one for each task, which plays every service's agent
    curator: Curator
