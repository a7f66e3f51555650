"""`incident-env export`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from incident_env.cli import flags, terminal
from incident_env.episode.trajectories import no_records_in
from incident_env.errors import InputError

if TYPE_CHECKING:
    from incident_env.evaluation.export.counts import Counts

_REASONS = {
    "other_run": "not of --run",
    "other_agent": "not of --agent",
    "other_task": "not of --task",
    "test_split": "of the test split (see --include-test)",
    "branch": "made by `branch`, which are only for dpo",
    "real_client": "with a real client's requests, which no model sends",
    "below_min_score": "below --min-score",
    "no_success": "with no success",
    "surplus": "surplus to --balance",
    "no_usable_step": "with no valid action",
}
_NO_PAIRS = (
    "no preference pairs: a pair needs two episodes of one task and seed that part ways and score apart, "
    "the better at --min-score or more; export episodes together with what `branch` makes of them"
)


def export(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Trajectory files.")],
    out: Annotated[Path, Option(metavar="FILE", help="The training file to write, as JSON Lines.")],
    format: Annotated[
        Literal["chat", "tools", "openai", "dpo"],
        Option(
            case_sensitive=False, help="chat, tools and dpo are TRL's; openai is for OpenAI's fine-tuning."
        ),
    ] = "chat",
    min_score: Annotated[
        float, Option(metavar="X", help="The lowest score to keep. For dpo, of the chosen side.")
    ] = 0.0,
    success: Annotated[
        bool, Option("--success", help="Keep only episodes that succeeded. For dpo, on the chosen side.")
    ] = False,
    balance: Annotated[
        bool, Option("--balance", help="Keep as many episodes of each fault type as the rarest has.")
    ] = False,
    run: Annotated[list[str] | None, Option(metavar="ID", help="Only this run. May be repeated.")] = None,
    agent: Annotated[list[str] | None, Option(metavar="NAME", help="Only this agent. Likewise.")] = None,
    task: Annotated[list[str] | None, Option(metavar="ID", help="Only this task. Likewise.")] = None,
    include_test: Annotated[bool, Option("--include-test", help="Keep episodes of the test split.")] = False,
    reasoning: Annotated[bool, Option(help="Keep the agent's reasoning, in <think> tags.")] = False,
    per_step: Annotated[
        bool, Option("--per-step", help="A prompt and completion for each step, not a row for each episode.")
    ] = False,
    teacher: Annotated[
        str | None,
        Option(metavar="NAME", help="A row for each step, with what this agent would have done there."),
    ] = None,
    prompt: Annotated[
        Literal["full", "short"],
        Option(case_sensitive=False, help="The system prompt: the whole manual, or three sentences."),
    ] = "full",
    validation: Annotated[
        float, Option(metavar="SHARE", help="Put this share of the incidents in NAME.validation.jsonl.")
    ] = 0.0,
    card: Annotated[
        Path | None, Option(metavar="FILE", help="Write a dataset card, such as README.md.")
    ] = None,
    check_overlap: Annotated[
        bool, Option("--check-overlap", help="Count the test incidents that have a twin in the export.")
    ] = False,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Turn trajectories into a file for fine-tuning.

    \b
    Example:
      incident-env export sft_data/trajectories.jsonl --min-score 0.9 --out sft_data/chat.jsonl
    """
    from incident_env.evaluation.export.training_file import Selection, export_records

    if catalog and not (check_overlap or teacher):
        raise InputError("--catalog needs --check-overlap or --teacher")
    selection = Selection(
        min_score, run or (), agent or (), task or (), include_test, success, balance, teacher
    )
    with terminal.counting("records read") as on_record:
        counts = export_records(
            files,
            out,
            format,
            selection,
            reasoning=reasoning,
            per_step=per_step,
            prompt=prompt,
            validation=validation,
            card=card,
            check_overlap=check_overlap,
            catalog=catalog,
            on_record=on_record,
        )
    if as_json:
        print(json.dumps({"format": format, "out": str(out) if counts.rows else None, **counts.as_json()}))
    if not counts.rows:
        raise InputError(f"{_why_empty(counts, files)}; {out} was not written")
    if not as_json:
        _show(counts, format, out, card)
    if lost := counts.lost_fault_types():
        hint = " Try --success in place of --min-score." if min_score and not success else ""
        terminal.note(f"Warning: no episode is left of these fault types: {', '.join(lost)}.{hint}")


def _why_empty(counts: "Counts", files: list[Path]) -> str:
    if counts.episodes:
        return _NO_PAIRS
    if counts.read:
        return f"nothing to export, as every episode is left out: {_left_out(counts)}"
    return f"nothing to export: {no_records_in(files)}"


def _left_out(counts: "Counts") -> str:
    return ", ".join(f"{number:,} {_REASONS[reason]}" for reason, number in counts.left_out.items())


def _show(counts: "Counts", format: str, out: Path, card: Path | None) -> None:
    from incident_env.evaluation.export.overlap import TEST_INCIDENTS
    from incident_env.evaluation.export.training_file import validation_path

    rows = [
        (agent, f"{count:,}", f"{counts.rows[agent]:,}") for agent, count in sorted(counts.episodes.items())
    ]
    terminal.console().print(terminal.table(["agent"], ["episodes", "rows"], rows))
    print()
    terminal.console().print(terminal.table(["fault type"], ["available", "kept"], counts.by_fault_type()))
    print()
    for task, twins in counts.overlap.items():
        print(f"Test incidents of {task} with a twin in the export: {twins} of {TEST_INCIDENTS}")
    if (checked := counts.reasoning) and checked.steps:
        print(
            f"Steps with reasoning: {checked.steps:,}, of which {checked.quoting:,} quote an earlier "
            f"observation and {checked.unseen:,} state something that was not shown"
        )
    if counts.left_out:
        print(f"Episodes left out: {_left_out(counts)}")
    if counts.unusable_steps:
        print(f"Format errors and invalid actions left out: {counts.unusable_steps:,}")
    if counts.duplicate_rows:
        print(f"Duplicate rows dropped: {counts.duplicate_rows:,}")
    held_out = counts.validation_rows
    print(terminal.one_line(f"Rows written to {out}: {counts.rows.total() - held_out:,} ({format})"))
    if held_out:
        print(terminal.one_line(f"Rows written to {validation_path(out)}: {held_out:,}"))
    if card:
        print(terminal.one_line(f"Card written to {card}"))
