"""The execution planner: a manager's orders, carried out by the services' agents and refined by feedback."""

from collections.abc import Sequence

from incident_env.learning.roles.budgeted_shell import BudgetedShell
from incident_env.learning.roles.interfaces import (
    Feedback,
    Order,
    OrderReport,
    Task,
    TaskState,
    Team,
    Verdict,
    Work,
)
from incident_env.learning.roles.skills import LearntSkill, SkillLibrary

MAX_PLANS = 4
MAX_ORDERS = 6  # in a plan

_SHOWN_CHARS = 300


def carry_out(
    task: Task, services: Sequence[str], library: SkillLibrary, team: Team, shell: BudgetedShell
) -> Work:
    skills = library.relevant(task.text)
    execution = _Execution(team, shell, skills)
    for number in range(MAX_PLANS + 1):
        last = number == MAX_PLANS or not shell.steps_left
        plan = team.manager.direct(TaskState(task, services, skills, execution.reports, last))
        if isinstance(plan, Verdict) or last:
            break
        execution.follow(plan[:MAX_ORDERS])
    return Work(
        task=task,
        verdict=plan if isinstance(plan, Verdict) else Verdict(done=False, summary="No steps were left."),
        reports=execution.reports,
        exchanges=shell.exchanges,
        feedback=execution.feedback,
        steps=shell.steps,
    )


class _Execution:
    def __init__(self, team: Team, shell: BudgetedShell, skills: Sequence[LearntSkill]) -> None:
        self._agent, self._shell, self._skills = team.agents(shell), shell, skills
        self.reports: list[OrderReport] = []
        self.feedback: list[Feedback] = []

    def follow(self, orders: Sequence[Order]) -> None:
        for order in orders:
            if order.feedback:
                self.feedback.append(Feedback(kind="hierarchical", to=order.service, text=order.feedback))
            handed = self.reports[-1] if order.needs_previous and self.reports else None
            complaint = self._work(order, handed).complaint
            if handed and complaint and self._shell.steps_left:
                said = f"The agent of {order.service} cannot use your report: {complaint}"
                self.feedback.append(Feedback(kind="peer", to=handed.order.service, text=said))
                again = handed.order.model_copy(update={"feedback": f'{said} You wrote: "{handed.summary}"'})
                self._work(order, self._work(again, None))

    def _work(self, order: Order, handed: OrderReport | None) -> OrderReport:
        skills = [each for each in self._skills if each.kind == "configuration" or each.name in order.skills]
        first = len(self._shell.exchanges)
        self.reports.append(self._agent.work(order, skills, handed))
        self.feedback += [
            Feedback(kind="environment", to=order.service, text=exchange.output[:_SHOWN_CHARS])
            for exchange in self._shell.exchanges[first:]
            if not exchange.informative and not exchange.command.startswith("sleep")
        ]
        return self.reports[-1]
