"""The curriculum builder, the manager and the services' agents."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from incident_env.learning.prompted.prompter import Command, Line, Prompter
from incident_env.learning.roles.budgeted_shell import BudgetedShell
from incident_env.learning.roles.interfaces import (
    Order,
    OrderReport,
    Situation,
    Task,
    TaskState,
    Values,
    Verdict,
)
from incident_env.learning.roles.skills import LearntSkill

_NO_ANSWER = "The model gave no usable answer."
_PAST_TASKS = 30  # that the curriculum is shown


class _Value(BaseModel):
    name: Line
    value: Line


def _listed(values: object) -> object:
    """A list can be held to a schema, but models also write a plain object."""
    if isinstance(values, dict):
        return [{"name": name, "value": value} for name, value in values.items()]
    return values or []


_Values = Annotated[list[_Value], BeforeValidator(_listed)]


def _as_values(values: list[_Value]) -> Values:
    return {each.name: _as_number(each.value) for each in values}


def _as_number(text: str) -> float | str:
    try:
        return float(text) if math.isfinite(float(text)) else text
    except ValueError:
        return {"True": "yes", "False": "no"}.get(text, text)


class _Task(BaseModel):
    text: Line = Field(min_length=1)
    acts: bool = False


class _Tasks(BaseModel):
    tasks: list[_Task]


class PromptedCurriculum:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter

    def propose(self, situation: Situation, count: int) -> list[Task]:
        shown = situation._replace(history=situation.history[-_PAST_TASKS:])
        said = self._prompter.ask("curriculum", _Tasks, count=count, **shown._asdict())
        return [Task(**each.model_dump()) for each in said.tasks] if said else []


class _Order(BaseModel):
    service: Line = Field(min_length=1)
    text: Line = Field(min_length=1)
    skills: list[Line] = []
    needs_previous: bool = False
    feedback: Line = ""


class _Plan(BaseModel):
    orders: list[_Order] = []
    done: bool = False
    summary: Line = ""
    values: _Values = []

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.orders or self.summary or self.values):
            raise ValueError("give orders, or else a summary")
        return self


class PromptedManager:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter

    def direct(self, state: TaskState) -> list[Order] | Verdict:
        if (said := self._prompter.ask("manager", _Plan, **state._asdict())) is None:
            return Verdict(done=False, summary=_NO_ANSWER)
        if said.orders and not state.last:
            return [Order(**each.model_dump()) for each in said.orders]
        done = said.done and bool(state.reports)
        return Verdict(done=done, summary=said.summary, values=_as_values(said.values))


class _Move(BaseModel):
    command: Command = ""
    done: bool = False
    summary: Line = ""
    values: _Values = []
    complaint: Line = ""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.command or self.summary or self.values or self.complaint):
            raise ValueError("give a command, or else a summary")
        return self


class PromptedAgent:
    def __init__(self, prompter: Prompter, shell: BudgetedShell) -> None:
        self._prompter, self._shell = prompter, shell
        self._own: dict[str, list[int]] = {}  # each service's agent remembers its own commands of this task

    def work(self, order: Order, skills: Sequence[LearntSkill], handed: OrderReport | None) -> OrderReport:
        shell, own = self._shell, self._own.setdefault(order.service, [])
        while True:
            exchanges = [shell.exchanges[place] for place in own]
            given = {"order": order, "skills": skills, "handed": handed, "exchanges": exchanges}
            said = self._prompter.ask("agent", _Move, steps_left=shell.steps_left, **given)
            if said is None:
                return OrderReport(order=order, done=False, summary=_NO_ANSWER)
            if not (said.command and shell.steps_left):
                return OrderReport(
                    order=order,
                    done=said.done and not said.command,
                    summary=said.summary or "No steps were left." * bool(said.command),
                    values=_as_values(said.values),
                    complaint=said.complaint,
                )
            own.append(len(shell.exchanges))
            shell.run(said.command)
