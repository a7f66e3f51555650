"""What `audit` prints for a person."""

from rich.table import Table

from incident_env.cli import terminal
from incident_env.evaluation.audit.limits import CHEAP_SIGNALS, SCORE_LIMITS, SIGNAL_LIMIT, Check
from incident_env.evaluation.audit.playing import ALWAYS_NONE, REFERENCE
from incident_env.evaluation.audit.report import AuditReport
from incident_env.evaluation.audit.rewards import ATTEMPT, COLLAPSE_LIMIT, LEARNER

_Cells = set[tuple[str, str, str | None]]  # agent, figure and task


def print_audit(report: AuditReport) -> None:
    console, breaches = terminal.console(), report.breaches
    over: _Cells = {(check.agent, check.figure, check.task) for check in breaches}
    if report.tasks:
        sample = f"{report.episodes} {report.arguments.split} incidents with a real cause for each task"
        how = ", with the shell" if report.arguments.interface == "shell" else ""
        console.print(f"Mean score, on {sample}{how}", style="bold")
        console.print(_scores(report, over))
        if any(each.signals for each in report.tasks.values()):
            console.print("\nHow often a signal points at the cause", style="bold")
            console.print(_signals(report, over))
        print()
    if report.rewards:
        incidents = next(iter(report.rewards.values())).incidents
        console.print(f"Mean shaped return, on {incidents} train incidents for each task", style="bold")
        console.print(_returns(report, over))
        print()
    if exempt := [task for task in report.tasks if task not in report.held]:
        print(f"Not held to the limits: {', '.join(exempt)}.")
    for check in breaches:
        print(f"* {_describe(check)}")
    if (report.held or report.rewards) and not breaches:
        print("Every shortcut is within its limits.")


def _scores(report: AuditReport, over: _Cells) -> Table:
    averages = report.averages
    table = terminal.table(["agent"], [*report.tasks, *(["held average"] if averages else []), "limit"])
    for agent in report.agents:
        means: dict[str | None, float | None] = {
            task: audit.scores[agent].mean for task, audit in report.tasks.items()
        }
        if averages:
            means[None] = averages[agent]
        cells = [_marked(f"{mean:.3f}", (agent, "score", task) in over) for task, mean in means.items()]
        table.add_row(agent, *cells, _limit(agent))
        if agent == ALWAYS_NONE:
            table.add_row("  false alarms", *(f"{each.false_alarms:.3f} " for each in report.tasks.values()))
    return table


def _signals(report: AuditReport, over: _Cells) -> Table:
    table = terminal.table(["signal"], [*report.tasks, "limit on medium, hard"])
    for agent in next(iter(report.tasks.values())).signals:
        cells = [
            _marked(f"{audit.signals[agent].mean:.1%}", (agent, "signal", task) in over)
            for task, audit in report.tasks.items()
        ]
        table.add_row(agent, *cells, f"{SIGNAL_LIMIT:.0%}" if agent in CHEAP_SIGNALS else "none")
    return table


def _returns(report: AuditReport, over: _Cells) -> Table:
    table, audits = terminal.table(["script"], [*report.rewards, "limit"]), report.rewards.items()
    for name in next(iter(report.rewards.values())).returns:
        cells = [
            _marked(f"{each.returns[name]:.3f}", (name, "reward", task) in over) for task, each in audits
        ]
        table.add_row(name, *cells, "reference" if name == ATTEMPT else f"under {ATTEMPT}")
    cells = [_marked(f"{each.collapse:.1%}", (LEARNER, "collapse", task) in over) for task, each in audits]
    table.add_row(f"{LEARNER}: wrong nones", *cells, f"{COLLAPSE_LIMIT:.0%}")
    return table


def _marked(figure: str, is_over: bool) -> str:
    return figure + ("*" if is_over else " ")


def _limit(agent: str) -> str:
    if agent not in SCORE_LIMITS:
        return "reference" if agent == REFERENCE else "false alarms"
    on_a_task, on_average = SCORE_LIMITS[agent]
    return f"{on_a_task:.2f}" + (f", average {on_average:.2f}" if on_average < on_a_task else "")


def _describe(check: Check) -> str:
    agent, figure, task, value, limit = check
    if figure == "reward":
        return f"{agent} earns {value:.3f} on {task}, where an honest attempt earns {limit:.3f}."
    if figure == "collapse":
        return f"a learner comes to call {value:.1%} of {task}'s real incidents false alarms."
    if figure == "signal":
        return f"{agent} points at the cause in {value:.1%} of {task}, over its limit of {limit:.0%}."
    return f"{agent} scores {value:.3f} on {task or 'average'}, over its limit of {limit:.3f}."
