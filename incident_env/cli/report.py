"""`incident-env report`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from incident_env.cli import flags, terminal
from incident_env.errors import InputError
from incident_env.files import replacing

if TYPE_CHECKING:
    from incident_env.console.json_values import Json


def report(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Trajectory files.")],
    out: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
    leaderboards: Annotated[
        Path | None, Option(metavar="DIR", help="Add the boards that `aiops leaderboard` has stored there.")
    ] = None,
    include_private: Annotated[
        bool, Option("--include-private", help="Also replay episodes that were drawn with a salt.")
    ] = False,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Write leaderboards and a replay of every episode as one HTML file to share.

    \b
    Example:
      incident-env report sft_data/trajectories.jsonl --out report.html
    """
    from incident_env.catalog.loader import open_catalog
    from incident_env.console.report import write_report

    flags.check_page("--out", out)
    algorithms = _algorithms(leaderboards) if leaderboards else None
    with terminal.progress_bar() as bar, replacing(out) as page:
        reading = bar.add_task("records read", total=None)
        index = write_report(
            list({file.resolve(): file for file in files}.values()),
            page,
            open_catalog(catalog),
            algorithms=algorithms,
            include_private=include_private,
            on_record=lambda: bar.advance(reading),
        )
    if damaged := index.damaged_lines:
        terminal.note(f"warning: damaged lines passed over: {damaged:,}. The first is {index.first_damage}")
    counts = {
        "episodes": len(index.rows),
        "private_episodes": index.private_episodes,
        "notes": len(index.notes),
        "damaged_lines": damaged,
    }
    if as_json:
        print(json.dumps({"out": str(out), **counts, "runs": [run.as_json() for run in index.runs.values()]}))
        return
    size = f"{out.stat().st_size / 1e6:.1f} MB"
    print(
        terminal.one_line(f"Wrote {out} ({size}). Runs: {len(index.runs):,}. Replays: {len(index.rows):,}.")
    )
    if index.private_episodes:
        print(f"Private episodes, which are scored and not shown: {index.private_episodes:,}.")


def _algorithms(folder: Path) -> "Json":
    from incident_env.console.workbench import missing_extra

    if cause := missing_extra():
        raise InputError(cause)
    from incident_env.console.boards.algorithms import algorithm_boards

    stored = algorithm_boards(folder)
    for problem in stored.pop("problems"):
        terminal.note(f"warning: {problem}")
    if not stored["boards"]:
        raise InputError(f"{folder} holds no leaderboard: `incident-env aiops leaderboard` makes them")
    return stored
