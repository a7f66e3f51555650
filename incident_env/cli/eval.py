"""`incident-env eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from incident_env.cli import flags, terminal
from incident_env.episode.arguments import Arguments
from incident_env.episode.trajectories import DEFAULT_PATH

if TYPE_CHECKING:
    from incident_env.evaluation.report import Report
    from incident_env.evaluation.runner import Troubles
    from incident_env.evaluation.runs import Job, Run

UNFINISHED = 1
INTERRUPTED = 130

_MODEL_CONCURRENCY = 4
_MAX_CONCURRENCY = 1024


def eval(
    agent: Annotated[
        str | None, Option(metavar="NAME|module:Class", help="runbook (the default), random, or your own.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A language model, as litellm names it.")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="A fixed set of episodes: classic.")] = None,
    task: flags.Task = None,
    episodes: Annotated[int | None, Option(metavar="N", help="How many of --task.  [default: 10]")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The first seed of --task.  [default: 0]")] = None,
    split: flags.Split = None,
    salt: flags.Salt = None,
    reward: flags.Reward = None,
    max_steps: flags.MaxSteps = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The model's OpenAI-compatible endpoint.")
    ] = None,
    mode: Annotated[str | None, Option(metavar="json|schema|tools", help="How the model replies.")] = None,
    model_arg: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A sampling setting. May be repeated.")
    ] = None,
    fallback: Annotated[
        str | None, Option(metavar="MODEL", help="Asked when the model's provider fails.")
    ] = None,
    fallback_api_base: Annotated[str | None, Option(metavar="URL", help="The fallback's endpoint.")] = None,
    judge: Annotated[
        str | None, Option(metavar="MODEL", help="Gives feedback in place of the rules.")
    ] = None,
    judge_api_base: Annotated[str | None, Option(metavar="URL", help="The judge's endpoint.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For one request to a model.")] = None,
    attempts: Annotated[int | None, Option(metavar="N", help="At one request to a model.")] = None,
    url: Annotated[
        str | None, Option(metavar="SERVER", help="Play on a server, not in this process.")
    ] = None,
    token: flags.Token = None,
    concurrency: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            max=_MAX_CONCURRENCY,
            help=f"Episodes at once: 1, or {_MODEL_CONCURRENCY} if a model is asked.",
        ),
    ] = None,
    out: flags.Out = DEFAULT_PATH.parent,
    as_json: flags.Json = False,
) -> None:
    """Score an agent or a model, and record every episode.

    The same command again plays only what is missing, and reports the whole run.

    \b
    Examples:
      incident-env eval --suite classic
      incident-env eval --agent my_agent:MyAgent --task task_cpu_spike --episodes 20
      incident-env eval --model gpt-4o-mini --model-arg temperature=0 --suite classic
    """
    with terminal.reserved_stdout() as stdout:  # from the start: importing an agent may print too
        from incident_env.cli import eval_choices as choices
        from incident_env.cli.scoreboard import print_report
        from incident_env.evaluation.runs import Run

        conditions = {"split": split, "salt": salt, "reward": reward, "max_steps": max_steps}
        arguments = Arguments.parse(task_id=task, interface=interface, catalog=catalog, **conditions)
        arguments, jobs = choices.episodes(arguments, suite, episodes, seed)
        models = choices.ModelFlags(
            model,
            api_base,
            mode,
            model_arg,
            fallback,
            fallback_api_base,
            judge,
            judge_api_base,
            timeout,
            attempts,
        )
        run = Run.of(
            choices.agent(agent, models.player()), arguments, models.judging(), choices.server(url, token)
        )
        at_once = concurrency or (_MODEL_CONCURRENCY if model or judge else 1)
        report = _carry_out(run, jobs, out / DEFAULT_PATH.name, at_once)
        if as_json:
            print(json.dumps(report.as_json()), file=stdout)
        else:
            print_report(report, stdout)
    _conclude(report)


def _carry_out(run: "Run", jobs: list["Job"], path: Path, concurrency: int) -> "Report":
    from incident_env.evaluation.ledger import open_ledger
    from incident_env.evaluation.report import Report
    from incident_env.evaluation.runner import run_missing

    def on_wait() -> None:
        terminal.note("Another process is playing this run: waiting for it.")

    with open_ledger(path, run, jobs, on_wait) as ledger, terminal.progress_bar() as bar:
        if earlier := len(ledger.outcomes()):
            terminal.note(f"Resuming: {earlier} of {len(jobs)} episodes are already in {path}.")
        line = bar.add_task("episodes", total=len(jobs), completed=earlier)

        def on_progress(troubles: "Troubles", recorded: int) -> None:
            failures = troubles.provider_errors + troubles.agent_errors + troubles.judge_errors
            text = f"episodes, {failures} errors" if failures else "episodes"
            bar.update(line, completed=earlier + recorded, description=text)

        return Report.of(run, ledger, run_missing(run, ledger, concurrency, on_progress))


def _conclude(report: "Report") -> None:
    troubles = report.troubles
    if not report.missing:
        if troubles.judge_errors:
            terminal.note(f"warning: {troubles.last_cause}")
        return
    left = f"{report.missing} of {report.planned} episodes are missing, and the same command plays them"
    if troubles.interrupted:
        terminal.note(f"Interrupted: {left}.")
        raise typer.Exit(INTERRUPTED)
    terminal.note(f"error: {troubles.last_cause}; {left}")
    raise typer.Exit(UNFINISHED)
