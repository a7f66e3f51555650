"""A report, for a terminal."""

from statistics import fmean
from typing import TextIO, get_args

from rich.table import Table

from incident_env.cli import terminal
from incident_env.evaluation.costs.budget import dollars
from incident_env.learning.report import Round, RunReport, TrialReport, Usage
from incident_env.learning.roles.skills import Kind
from incident_env.llm.replies import one_line

_LINE_CHARS = 110


def print_report(report: RunReport, file: TextIO) -> None:
    console = terminal.console(file)
    mode = ", observing only" * report.observe_only
    console.print(terminal.plain(f"Learning {' and '.join(report.services)} on {report.topology}{mode}"))
    console.print(terminal.plain("; ".join(f"{role}: {player}" for role, player in report.roles.items())))
    for trial in report.trials:
        console.print(f"\nTrial {trial.trial}\n")
        if story := [line for round in trial.rounds for line in _story(round)]:
            console.print("\n".join(story))
        console.print(_knowledge(trial), "")
        if any(cell.sat for round in trial.rounds for cell in round.drills.values()):
            console.print(f"Drills passed after each round, within par + {report.spare_steps} steps:")
            console.print(_grid(trial), "")
        console.print(terminal.plain(f"To give an agent these skills: --knowledge {trial.knowledge}"))
    if len(report.trials) > 1:
        console.print("\nPass rate over the trials:", _across(report.trials))
    for role, usage in (
        [*report.usage_by_role.items(), ("In all", report.usage)] if report.usage.calls else ()
    ):
        console.print(f"{role}: {usage.calls:,} calls, {_tokens(usage)} tokens, {dollars(usage.cost_usd)}")


def _story(round: Round) -> list[str]:
    lines = [f"  {'done  ' if each.done else 'failed'}   {each.task}" for each in round.exercises]
    lines += [f"  refused  {text}" for text in round.refused]
    lines += [
        f"  {each.what:8} {each.skill.statement}" + f" ({each.why})" * bool(each.why)
        for each in round.changes
        if each.what != "kept" or each.skill.kind != "command" or not round.exercises
    ]
    clipped = [line[:11] + one_line(line[11:], 2 * _LINE_CHARS) for line in lines]
    return [f"Round {round.round}", *clipped, ""] if lines else []


def _knowledge(trial: TrialReport) -> Table:
    kinds, fates, rows = get_args(Kind), ("rejected", "retired"), []
    for round in trial.rounds:
        held = [round.skills.get(kind, 0) for kind in kinds]
        lost = [sum(each.what == fate for each in round.changes) for fate in fates]
        spent = _tokens(round.usage), dollars(round.usage.cost_usd)
        rows.append((round.round, *held, round.open_conflicts, *lost, *spent))
    counted = [*(f"{kind.title()}s" for kind in kinds), "Conflicts", *map(str.title, fates)]
    return terminal.table(["Round"], [*counted, "Tokens", "Cost"], rows)


def _grid(trial: TrialReport) -> Table:
    table = terminal.table(["Level", "Drill"], [str(round.round) for round in trial.rounds])
    for name, first in trial.rounds[0].drills.items():
        cells = [round.drills[name] for round in trial.rounds]
        table.add_row(str(first.level), name, *(f"{c.passed}/{c.sat}" if c.sat else "-" for c in cells))
    table.add_row("", "all", *(_percent(round.pass_rate) for round in trial.rounds))
    return table


def _across(trials: list[TrialReport]) -> Table:
    rows = []
    for number in range(len(trials[0].rounds)):
        rounds = [round for trial in trials for round in trial.rounds[number : number + 1]]
        if rates := [round.pass_rate for round in rounds if round.pass_rate is not None]:
            rows.append((number, *map(_percent, (fmean(rates), min(rates), max(rates))), len(rates)))
    return terminal.table(["Round"], ["Mean", "Lowest", "Highest", "Trials"], rows)


def _tokens(usage: Usage) -> str:
    return f"{usage.prompt_tokens + usage.completion_tokens:,}"


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"
