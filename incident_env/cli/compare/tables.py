"""What `compare` prints for a person."""

from collections.abc import Iterator

from incident_env.cli import terminal
from incident_env.cli.figures import figure, interval, with_interval
from incident_env.evaluation.statistics.comparison import Comparison, Contrast
from incident_env.evaluation.statistics.recorded_runs import RecordedRun
from incident_env.evaluation.statistics.sample_size import MAX_INCIDENTS, POWER

_FIGURES = ["shared", "A", "B", "A - B", "95% interval", "W/T/L"]
_OTHERS = {
    "success": ("Success", "{:+.0%}"),
    "steps": ("Steps", "{:+.1f}"),
    "time_to_recover_s": ("Time to recover, where both restored users", "{:+,.0f} s"),
    "user_harm": ("Harm, in failed or late requests", "{:+,.0f}"),
}


def print_runs(runs: list[RecordedRun]) -> None:
    rows = []
    for run in runs:
        facts = run.as_json()
        counts = (run.world_version, len(facts["tasks"]), facts["incidents"], facts["episodes"])
        score = "-" if facts["mean_score"] is None else f"{facts['mean_score']:.3f}"
        rows.append((run.run_id, run.agent, run.interface, *counts, score))
    figures = ["world", "tasks", "incidents", "episodes", "score"]
    terminal.console().print(terminal.table(["run", "agent", "interface"], figures, rows))
    print("\nName two of them, by run or by agent: --run A --run B.")


def print_comparison(comparison: Comparison, groupings: list[str]) -> None:
    console = terminal.console()
    for letter, run in (("A", comparison.a), ("B", comparison.b)):
        how = "" if run.interface == "json" else f" with the {run.interface} interface"
        heading = terminal.one_line(f"{letter}: {run.agent}{how} (run {run.run_id})")
        console.print(heading, style="bold", soft_wrap=True)
    for by in groupings:
        rows = [(name, *_cells(contrast)) for name, contrast in comparison.by[by].items()]
        table = terminal.table([by], _FIGURES, rows)
        if by == "task" and len(table.rows) > 1:
            table.add_row("all", *_cells(comparison.overall), style="bold")
        console.print("", table if table.rows else f"The records name no {by}.")
    print("", *_remarks(comparison), sep="\n")


def _cells(contrast: Contrast) -> list[str]:
    return [
        str(contrast.score.incidents),
        f"{contrast.mean_score_a:.2f}",
        f"{contrast.mean_score_b:.2f}",
        figure(contrast.score, "{:+.3f}"),
        interval(contrast.score, "{:+.2f}"),
        f"{contrast.wins}/{contrast.ties}/{contrast.losses}",
    ]


def _advice(overall: Contrast) -> str:
    if overall.incidents_needed is None:
        return f"The difference is too small for even {MAX_INCIDENTS:,} incidents to show."
    return (
        f"If this difference is real, {overall.incidents_needed:,} shared incidents would show it "
        f"with a chance of about {POWER:.0%}. These runs share {overall.score.incidents:,}."
    )


def _remarks(comparison: Comparison) -> Iterator[str]:
    overall = comparison.overall
    assert overall.score.ci95, "there is at least one shared incident"
    low, high = overall.score.ci95
    verdict = "A scores higher" if low > 0 else "B scores higher" if high < 0 else "No difference is shown"
    tally = f"A wins {overall.wins:,}, ties {overall.ties:,} and loses {overall.losses:,}"
    yield f"{verdict}: A - B is {with_interval(overall.score, '{:+.3f}')}. {tally}."
    if low <= 0 <= high:
        yield _advice(overall)
    for name, (heading, form) in _OTHERS.items():
        if overall.others[name].incidents:
            yield f"{heading}: {with_interval(overall.others[name], form)}."
    for letter, run in (("A", comparison.a), ("B", comparison.b)):
        if unshared := comparison.unshared(run):
            yield f"Incidents that only {letter} played, left out: {unshared:,}."
        if run.fallback_trials:
            yield f"Episodes of {letter} that a fallback played in, left out: {len(run.fallback_trials):,}."
