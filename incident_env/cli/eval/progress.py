"""Seeing a run through: what `eval` says while it plays, and how it ends."""

from functools import cache
from pathlib import Path

import typer

from incident_env.cli import terminal
from incident_env.cli.eval.placement import PlacementFlags
from incident_env.cli.recording import warn_unrecorded
from incident_env.errors import InputError
from incident_env.evaluation.costs.budget import Budget, dollars
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.plan import Plan
from incident_env.evaluation.run_store import open_store
from incident_env.evaluation.runner import Troubles, run_missing
from incident_env.evaluation.runs import Run
from incident_env.evaluation.statistics.report import Report
from incident_env.llm.endpoints import endpoints

UNFINISHED = 1
INTERRUPTED = 130


def carry_out(
    run: Run, plan: Plan, path: Path, prices: Prices, where: PlacementFlags, max_cost_usd: float | None
) -> Report:
    where.check()
    if run.judge:
        endpoints(run.judge)  # a judge with no key would otherwise be found out only after an episode

    def on_wait() -> None:
        terminal.note("Another process is playing some of these episodes: waiting for it.")

    # A model is not paid for episodes that would be lost. Anything else plays on, warned once of each cause.
    complain = None if run.models else cache(warn_unrecorded)
    with open_store(path, run, plan, prices, on_wait, complain) as store, terminal.progress_bar() as bar:
        budget = Budget(max_cost_usd, store.spending) if max_cost_usd else None
        if earlier := len(plan) - store.count_missing():
            terminal.note(f"Resuming: {earlier} of {len(plan)} episodes are already in {path}.")
        line = bar.add_task("episodes", total=len(plan), completed=earlier)

        def on_progress(troubles: Troubles, recorded: int) -> None:
            failures = troubles.provider_errors + troubles.agent_errors + troubles.judge_errors
            text = f"episodes, {failures} errors" if failures else "episodes"
            if troubles.workers_lost:
                text += f", {troubles.workers_lost} workers replaced"
            if spent_usd := store.spending.total_usd:
                text += f", {dollars(spent_usd)}"
            bar.update(line, completed=earlier + recorded, description=text)

        with where.open(run, store) as placement:
            troubles = run_missing(run, store, placement, where.concurrency, budget, on_progress)
        return Report(run, store, troubles)


def conclude(report: Report) -> None:
    troubles = report.troubles
    if report.unrecorded:
        raise InputError(
            f"{report.unrecorded} episodes were scored, but NOT recorded in {report.trajectories}"
        )
    if not report.missing:
        if troubles.judge_errors or troubles.workers_lost:
            terminal.note(f"warning: {troubles.last_cause}")
        return
    left = f"{report.missing} of {report.planned} episodes are missing, and the same command plays them"
    if troubles.stopped == "interrupted":
        terminal.note(f"Interrupted: {left}.")
        raise typer.Exit(INTERRUPTED)
    if troubles.stopped == "max_cost":
        terminal.note(f"Stopped: {troubles.last_cause}; {left} once --max-cost allows it.")
    else:
        terminal.note(f"error: {troubles.last_cause}; {left}")
    raise typer.Exit(UNFINISHED)
