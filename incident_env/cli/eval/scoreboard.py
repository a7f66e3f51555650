"""A run's report as tables and a few sentences."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TextIO

from incident_env.cli import terminal
from incident_env.cli.eval.cautions import cautions
from incident_env.cli.figures import figure, interval, with_interval
from incident_env.evaluation.costs.budget import dollars
from incident_env.evaluation.statistics.report import Report
from incident_env.evaluation.statistics.summary import Summary

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

_Columns = dict[str, Callable[[Summary], str]]
_Rows = list[tuple[str, Summary, str | None]]  # with a style

_ENDINGS = {
    "json": "declared as JSON",
    "prose": "declared in prose",
    "mcp": "declared through MCP",
    "invalid": "made an invalid declaration",
    "undeclared": "declared nothing",
    "timed_out": "ran out of time",
    "out_of_steps": "ran out of steps",
}


def print_report(report: Report, groupings: list[str], file: TextIO) -> None:
    console = terminal.console(file)
    state = f", UNFINISHED: {report.missing} of {report.planned} episodes to go" if report.missing else ""
    heading = f"{report.agent} (run {report.run_id}){_conditions(report)}{state}"
    console.print(terminal.one_line(heading), style="bold", soft_wrap=True)
    tables = [table for by in groupings for table in _tables(report, by, console)]
    for table in tables:
        console.print("", table)
    if tables:
        console.print()
    for remark in [*_results(report), *_costs(report), *_knowledge(report), *cautions(report, groupings)]:
        console.print(terminal.one_line(remark), soft_wrap=True)
    if report.missing + report.unrecorded < report.planned:
        console.print(terminal.one_line(f"Records: {report.trajectories}"), soft_wrap=True)


def _conditions(report: Report) -> str:
    """Those under which a score is not comparable with the usual ones."""
    conditions = [
        report.interface != "json" and f"interface {report.interface}",
        report.max_steps and f"at most {report.max_steps} steps",
        report.time_limit_s and f"{report.time_limit_s:g} s an episode",
    ]
    return "".join(f", {condition}" for condition in conditions if condition)


def _tables(report: Report, by: str, console: "Console") -> list["Table"]:
    """One table if the terminal is wide enough, else one of scores and one of what they took."""
    rows: _Rows = [(name, summary, None) for name, summary in report.by[by].items()]
    if by == "task" and len(rows) > 1:
        rows.append(("all", report.overall, "bold"))
    if by == "task" and report.fallback.episodes:
        rows.append(("fallback (apart)", report.fallback, "italic"))
    if not rows:
        return []
    scores, efforts = _score_columns(report), _effort_columns(report)
    whole = _table(by, rows, scores | efforts)
    if console.measure(whole, options=console.options.update_width(10_000)).maximum <= console.width:
        return [whole]
    return [_table(by, rows, scores), _table(by, rows, efforts)]


def _table(by: str, rows: _Rows, columns: _Columns) -> "Table":
    table = terminal.table([by], list(columns))
    for name, summary, style in rows:
        table.add_row(terminal.one_line(name), *(cell(summary) for cell in columns.values()), style=style)
    return table


def _score_columns(report: Report) -> _Columns:
    columns: _Columns = {
        "episodes": lambda row: str(row.episodes),
        "score": lambda row: figure(row.score, "{:.3f}"),
        "95% interval": lambda row: interval(row.score, "{:.2f}"),
        "success": lambda row: figure(row.success, "{:.0%}"),
    }
    if report.trials > 1:
        columns[f"pass^{report.trials}"] = lambda row: figure(row.pass_k[report.trials], "{:.0%}")
    return columns


def _effort_columns(report: Report) -> _Columns:
    columns: _Columns = {
        "steps": lambda row: figure(row.steps, "{:.1f}"),
        "restored": lambda row: figure(row.restored, "{:.0%}"),
        "recovery": lambda row: figure(row.time_to_recover_s, "{:,.0f} s"),
        "harm": lambda row: figure(row.user_harm, "{:,.0f}"),
    }
    if report.overall.usage.tokens or report.fallback.usage.tokens:
        columns["tokens"] = lambda row: f"{row.usage.tokens:,}"
        columns["cost"] = lambda row: dollars(row.usage.cost_usd)
    return columns


def _results(report: Report) -> Iterator[str]:
    overall = report.overall
    if report.trials > 1 and overall.episodes:
        chances = [f"pass^{k} {figure(chance, '{:.0%}')}" for k, chance in overall.pass_k.items()]
        yield f"Over {overall.score.incidents:,} incidents: {', '.join(chances)}."
    if endings := report.program_endings:
        told = (f"{_ENDINGS.get(name, name)} in {count:,}" for name, count in endings.most_common())
        yield f"Of {overall.episodes:,} episodes, the program {', '.join(told)}."
        yield f"Recovered, with or without a declaration: {with_interval(overall.recovered, '{:.0%}')}."
    if overall.time_to_recover_s.mean is not None:
        share = figure(overall.restored, "{:.0%}")
        time = with_interval(overall.time_to_recover_s, "{:,.0f} s")
        yield f"Users were restored in {share} of episodes, and there the time to recover was {time}."
    if overall.user_harm.mean is not None:
        yield f"Harm, in failed or late requests an episode: {with_interval(overall.user_harm, '{:,.0f}')}."


def _costs(report: Report) -> Iterator[str]:
    usages = {
        "Tokens": report.overall.usage,
        "Tokens in fallback episodes": report.fallback.usage,
        "The judge's tokens": report.judge_usage,
    }
    for heading, usage in usages.items():
        if usage.tokens:
            tokens = f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out"
            yield f"{heading}: {tokens}. Cost: {dollars(usage.cost_usd)}."
    if report.spent_usd and dollars(report.spent_usd) != dollars(report.overall.usage.cost_usd):
        yield f"Spent on this run in all: {dollars(report.spent_usd)}."


def _knowledge(report: Report) -> Iterator[str]:
    if not (use := report.knowledge):
        return
    loaded = ", ".join(f"{name} ({count:,})" for name, count in use.skills_loaded.most_common())
    state = ", frozen" if use.frozen else ""
    yield f"Knowledge {use.hash}{state}. Skills loaded, in how many episodes: {loaded or 'none'}."
    if use.notes:
        yield "Notes that the agent saved. Check them, since later episodes are shown them:"
        yield from (f"- {note['text']} ({note['task_id']} seed {note['seed']})" for note in use.notes)
