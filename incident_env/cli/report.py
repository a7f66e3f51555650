"""`incident-env report`."""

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
    distinct = list({file.resolve(): file for file in files}.values())
    with terminal.counting("records read") as on_record, replacing(out) as page:
        index = write_report(distinct, page, open_catalog(catalog), algorithms, include_private, on_record)
    if damaged := index.damaged_lines:
        terminal.note(f"warning: damaged lines passed over: {damaged:,}. The first is {index.first_damage}")
    counts = {
        "episodes": len(index.rows),
        "private_episodes": index.private_episodes,
        "notes": len(index.notes),
        "damaged_lines": damaged,
    }
    runs, size_mb = [run.as_json() for run in index.runs.values()], out.stat().st_size / 1e6
    lines = [f"Wrote {out} ({size_mb:.1f} MB). Runs: {len(runs):,}. Replays: {len(index.rows):,}."]
    if index.private_episodes:
        lines.append(f"Private episodes, which are scored and not shown: {index.private_episodes:,}.")
    terminal.show(as_json, {"out": str(out), **counts, "runs": runs}, *lines)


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
