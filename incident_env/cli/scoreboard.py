"""A run's report as a table and a few sentences."""

from collections.abc import Iterator
from typing import TextIO

from incident_env.cli import terminal
from incident_env.evaluation.report import Report
from incident_env.evaluation.summary import Summary


def print_report(report: Report, file: TextIO) -> None:
    console = terminal.console(file)
    state = f", UNFINISHED: {report.missing} of {report.planned} episodes to go" if report.missing else ""
    console.print(
        terminal.one_line(f"{report.agent} (run {report.run_id}){state}"), style="bold", soft_wrap=True
    )
    table = terminal.table(["task"], ["episodes", "score", "95% interval", "success", "steps"])
    for task_id, summary in report.tasks.items():
        table.add_row(terminal.one_line(task_id), *_cells(summary))
    if len(report.tasks) > 1:
        table.add_row("all", *_cells(report.overall), style="bold")
    if report.fallback.episodes:
        table.add_row("fallback (apart)", *_cells(report.fallback), style="italic")
    if table.rows:
        console.print("", table, "")
    for remark in _remarks(report):
        console.print(terminal.one_line(remark), soft_wrap=True)


def _cells(summary: Summary) -> list[str]:
    assert summary.ci95 is not None, "a row has at least one episode"
    low, high = summary.ci95
    return [
        str(summary.episodes),
        f"{summary.mean_score:.3f}",
        f"{low:.2f} to {high:.2f}",
        f"{summary.success_rate:.0%}",
        f"{summary.mean_steps:.1f}",
    ]


def _remarks(report: Report) -> Iterator[str]:
    usages = {
        "Tokens": report.overall.usage,
        "Tokens in fallback episodes": report.fallback.usage,
        "The judge's tokens": report.judge_usage,
    }
    for heading, usage in usages.items():
        if usage.prompt_tokens or usage.completion_tokens:
            cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd:,.4f}"
            yield f"{heading}: {usage.prompt_tokens:,} in, {usage.completion_tokens:,} out. Cost: {cost}."
    counts = {
        "Replies that were not a JSON object": report.overall.format_errors,
        "Provider errors, not scored": report.troubles.provider_errors,
        "Exceptions in the agent, not scored": report.troubles.agent_errors,
        "Episodes with the rules' feedback in place of the judge's": report.unjudged,
    }
    yield from (f"{what}: {count:,}." for what, count in counts.items() if count)
    if report.missing < report.planned:
        yield f"Records: {report.trajectories}"
