"""`incident-env compare`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from incident_env.cli import flags, terminal
from incident_env.cli.groupings import By, groupings
from incident_env.errors import InputError


def compare(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Trajectory files.")],
    run: Annotated[
        list[str] | None,
        Option(metavar="ID|AGENT", help="Give it twice, for A and B. The start of an id is enough."),
    ] = None,
    by: By = None,
    as_json: flags.Json = False,
) -> None:
    """Compare two runs on the incidents that both played.

    With no --run, lists the runs in the files.

    \b
    Examples:
      incident-env compare sft_data/trajectories.jsonl
      incident-env compare sft_data/trajectories.jsonl --run runbook --run random
    """
    from incident_env.cli.compare.tables import print_comparison, print_runs
    from incident_env.evaluation.statistics.comparison import Comparison
    from incident_env.evaluation.statistics.recorded_runs import find_run, read_runs

    if run and len(run) != 2:
        raise InputError("give --run twice, for A and B, or not at all to list the runs")
    if by and not run:
        raise InputError("--by needs --run A --run B")
    shown = groupings(by)
    with terminal.counting("records read") as on_record:
        runs = read_runs(files, on_record)
    comparison = Comparison(find_run(runs, run[0]), find_run(runs, run[1])) if run else None
    if as_json:
        print(json.dumps(comparison.as_json() if comparison else {"runs": [each.as_json() for each in runs]}))
    elif comparison:
        print_comparison(comparison, shown)
    else:
        print_runs(runs)
