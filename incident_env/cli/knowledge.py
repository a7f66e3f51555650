"""`incident-env knowledge`. What the commands need is imported when they run, so that `--help` is quick."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

from incident_env.cli import flags, terminal
from incident_env.errors import InputError, unknown_name

UNWELL = 1

knowledge = typer.Typer(rich_markup_mode=None)


@knowledge.callback()
def _knowledge() -> None:
    """See and tend what agents are told: a system's description, skills and notes.

    \b
    Example:
      incident-env knowledge list --knowledge my-knowledge
    """


@knowledge.command("list")
def list_(
    folders: flags.Knowledge = None,
    values: flags.Values = None,
    notes: flags.Notes = None,
    learned: Annotated[bool, Option("--learned", help="List the learned notes, not the skills.")] = False,
    as_json: flags.Json = False,
) -> None:
    """List the skills, each with the file that it comes from.

    \b
    Examples:
      incident-env knowledge list
      incident-env knowledge list --knowledge my-knowledge --values prod.yaml --json
      incident-env knowledge list --knowledge my-knowledge --learned
    """
    from incident_env.knowledge.folders import notebook_of, open_knowledge

    skills = open_knowledge(folders or (), values or (), notes).reviewed.skills.values()
    rows: list[dict[str, str | None]]
    if learned:
        notebook = notebook_of(folders or (), notes)
        found = notebook.notes() if notebook else []
        rows = [{"id": note.id, "day": note.day, "run_id": note.run_id, "text": note.text} for note in found]
    else:
        rows = [
            {"name": each.name, "description": each.description, "source": each.source} for each in skills
        ]
    if as_json:
        print(json.dumps(rows))
    elif not rows:
        terminal.note("There are no notes." if learned else "There are no skills.")
    else:
        cells = ([cell or "-" for cell in row.values()] for row in rows)
        terminal.console().print(terminal.table(list(rows[0]), [], cells))


@knowledge.command()
def doctor(
    folders: flags.Knowledge = None,
    values: flags.Values = None,
    notes: flags.Notes = None,
    as_json: flags.Json = False,
) -> None:
    """Count what loads, and name every problem. Exits with 1 if there is one.

    \b
    Example:
      incident-env knowledge doctor --knowledge my-knowledge --values prod.yaml
    """
    from incident_env.knowledge.checkup import Checkup

    found = Checkup(folders or (), values or (), notes)
    findings = [
        f"Environment description: {found.environment or 'none'}",
        f"Cluster notes: {found.cluster_notes or 'none'}",
        f"Skills: {found.skills:,}",
        f"Learned notes: {found.notes:,}, of which the prompt holds {found.notes_in_prompt:,}",
        f"Its text in the prompt: {found.prompt_chars:,} characters",
        f"Hash: {found.hash}",
        *([f"problem: {problem}" for problem in found.problems] or ["No problems."]),
    ]
    terminal.show(as_json, vars(found), *findings)
    if found.problems:
        raise typer.Exit(UNWELL)


@knowledge.command()
def prompt(
    folders: flags.Knowledge = None,
    values: flags.Values = None,
    notes: flags.Notes = None,
    freeze: flags.Freeze = False,
    task: flags.Task = None,
    seed: Annotated[int, Option(metavar="S", help="The incident of --task.")] = 0,
    split: flags.Split = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    mode: Annotated[str | None, Option(metavar="json|schema|tools", help="How the model replies.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Print the whole system prompt that `eval` would send a model.

    \b
    Example:
      incident-env knowledge prompt --knowledge my-knowledge --task medium --mode tools
    """
    from incident_env.episode.arguments import Arguments
    from incident_env.episode.episode import Episode
    from incident_env.episode.resolution import shows_rewards
    from incident_env.knowledge.folders import notebook_of, open_knowledge
    from incident_env.knowledge.handbook import Handbook
    from incident_env.llm.manual import system_prompt
    from incident_env.llm.settings import ModelSettings

    arguments = Arguments.parse(task_id=task, split=split, interface=interface, catalog=catalog)
    settings = ModelSettings.parse(model="any", mode=mode)
    found = open_knowledge(folders or (), values or (), notes)  # frozen, so that a read-only folder will do
    frozen = freeze or arguments.split == "test" or not notebook_of(folders or (), notes)
    known = Handbook(found.reviewed, found.recent, frozen).known
    text = system_prompt(
        Episode(arguments, seed).briefing.data, settings.mode, shows_rewards(arguments), known
    )
    print(json.dumps({"prompt": text, "hash": known.hash}) if as_json else terminal.plain(text))


@knowledge.command()
def promote(
    wanted: Annotated[list[str], Argument(metavar="NOTE...", help="A note's id, or words that only it has.")],
    folders: flags.Knowledge = None,
    values: flags.Values = None,
    notes: flags.Notes = None,
    to: Annotated[str, Option(metavar="cluster|environment", help="The file to add it to.")] = "cluster",
    as_json: flags.Json = False,
) -> None:
    """Move learned notes that you have checked into cluster.md or environment.md, which a model trusts.

    \b
    Example:
      incident-env knowledge promote 3fa9c2d1 --knowledge my-knowledge
    """
    from incident_env.knowledge import promotion
    from incident_env.knowledge.folders import notebook_of, open_knowledge, own_folder
    from incident_env.knowledge.reviewed import PAGE_FILES

    folder, notebook = own_folder(folders or ()), notebook_of(folders or (), notes)
    if not (folder and notebook):
        raise InputError("promote needs --knowledge DIR, a folder of your own")
    if (page := to.strip().lower().removesuffix(".md")) not in PAGE_FILES:
        raise InputError(f"--to: {unknown_name('file', to, PAGE_FILES)}")
    reviewed = open_knowledge(folders or (), values or (), notes).reviewed
    path, moved = promotion.promote(notebook, wanted, folder, page, reviewed)
    texts = [note.text for note in moved]
    terminal.show(as_json, {"to": str(path), "notes": texts}, *(f"Moved to {path}: {each}" for each in texts))
