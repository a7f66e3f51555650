"""`incident-env validate`."""

from pathlib import Path
from typing import Annotated

import typer

from incident_env.cli import flags, terminal

FOUND_PROBLEMS = 1


def validate(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]", help="A catalogue folder or one file. By default, the files that ship."
        ),
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Check catalogue files: read each, simulate each topology, and start each task.

    Each variant of a Kubernetes fault of your own is rehearsed too.

    The exit code is 1 if any file has a problem.

    \b
    Example:
      incident-env validate mine/
    """
    from incident_env.evaluation.validation import Validation

    validation = Validation(path and path.expanduser())
    with terminal.progress_bar() as bar:
        verdicts = [validation.check(file) for file in bar.track(validation.files, description="checking")]
    problems = [problem for verdict in verdicts for problem in verdict.problems]
    warnings = [warning for verdict in verdicts for warning in verdict.warnings]
    findings = {
        name: [{"file": str(each.path), "line": each.line, "cause": each.cause} for each in found]
        for name, found in (("problems", problems), ("warnings", warnings))
    }
    bad = sum(bool(verdict.problems) for verdict in verdicts)
    checked = f"{len(verdicts)} file{'s' * (len(verdicts) != 1)}"
    lines = [*map(str, problems), *(f"warning: {warning}" for warning in warnings)]
    lines.append(f"Checked {checked}: {f'problems in {bad}' if bad else 'no problems'}.")
    terminal.show(as_json, {"ok": not problems, "files": len(verdicts), **findings}, *lines)
    if problems:
        raise typer.Exit(FOUND_PROBLEMS)
