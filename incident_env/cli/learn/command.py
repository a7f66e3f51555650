"""The flags of `learn`, its progress bar and its exit code."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from incident_env.cli import flags, terminal

if TYPE_CHECKING:
    from incident_env.evaluation.costs.prices import Prices
    from incident_env.learning.report import RunReport
    from incident_env.learning.settings import LearningSettings


def _option(metavar: str, help: str, default: object = None) -> Any:
    return Option(metavar=metavar, help=help if default is None else f"{help}  [default: {default}]")


def learn(
    topology: Annotated[
        str | None, _option("NAME", "The site: a topology, or 'generated' for the seed's own.", "sock-shop")
    ] = None,
    service: Annotated[str | None, _option("NAME", "The service to learn, beside the gateway.")] = None,
    seed: Annotated[int | None, _option("S", "Decides the scenes, and a generated site.", 0)] = None,
    salt: flags.Salt = None,
    catalog: flags.Catalog = None,
    rounds: Annotated[int | None, _option("N", "Rounds of exercises.", 5)] = None,
    tasks_per_round: Annotated[int | None, _option("N", "Exercises in a round.", 3)] = None,
    max_steps: Annotated[int | None, _option("N", "Steps for an exercise.", 12)] = None,
    observe_only: Annotated[
        bool, Option("--observe-only", help="The cluster refuses every change while the agents learn.")
    ] = False,
    area: Annotated[list[str] | None, _option("TEXT", "What to learn first. May be repeated.")] = None,
    docs: Annotated[list[Path] | None, _option("FILE", "Documentation of the site. May be repeated.")] = None,
    incident_log: Annotated[
        list[Path] | None, _option("FILE", "A person's notes, to make skills of. May be repeated.")
    ] = None,
    knowledge: Annotated[
        Path | None, _option("DIR", "Start from an earlier run's skills, once they are validated here.")
    ] = None,
    levels: Annotated[str | None, _option("N,N", "The levels of drills to sit.", "1,2,3,4,5")] = None,
    repeats: Annotated[int | None, _option("N", "Of each drill after each round; 0 for no exam.", 3)] = None,
    spare_steps: Annotated[int | None, _option("N", "Steps for a drill beyond its par.", 1)] = None,
    trials: Annotated[int | None, _option("K", "Repeats of the whole run.", 1)] = None,
    model: Annotated[str | None, _option("NAME", "Plays every role. Without it they are model-free.")] = None,
    role: Annotated[
        list[str] | None,
        _option(
            "ROLE=MODEL", "For curriculum, manager, agents or curator: a model of its own, or model-free."
        ),
    ] = None,
    api_base: Annotated[list[str] | None, _option("[ROLE=]URL", "An OpenAI-compatible endpoint.")] = None,
    mode: Annotated[str | None, _option("json|schema", "How the models reply.", "json")] = None,
    model_arg: Annotated[
        list[str] | None, _option("KEY=VALUE", "A sampling setting. May be repeated.")
    ] = None,
    timeout: Annotated[float | None, _option("SECONDS", "For one request to a model.")] = None,
    attempts: Annotated[int | None, _option("N", "At one request to a model.")] = None,
    rpm: Annotated[float | None, _option("N", "Most requests a minute to a provider.")] = None,
    max_cost: Annotated[float | None, _option("USD", "Stop before the run, in all, costs more.", 10)] = None,
    price: Annotated[
        list[str] | None, _option("[MODEL=]IN,OUT", "US dollars for a million tokens; 0,0 for a local model.")
    ] = None,
    out: Annotated[Path, _option("DIR", "The run's folder, which `eval --knowledge` loads.")] = Path(
        "learned"
    ),
    as_json: flags.Json = False,
) -> None:
    """Let agents explore a system through the shell, and keep what they learn as validated skills.

    After each round they sit the drills of ServiceOdyssey. The same command again goes on where it stopped.

    \b
    Examples:
      incident-env learn
      incident-env learn --topology generated --seed 7 --observe-only --area prometheus --out site-7
      incident-env learn --model MODEL --role curator=LARGER_MODEL --trials 3 --max-cost 5 --out llm
    """
    with terminal.reserved_stdout() as stdout:
        from incident_env.cli.eval.choices import sampling_setting
        from incident_env.cli.learn import choices
        from incident_env.cli.learn.tables import print_report
        from incident_env.learning.settings import LearningSettings
        from incident_env.learning.skill_files import read_library

        asking = {"mode": mode, "timeout_s": timeout, "attempts": attempts, "rpm": rpm}
        sampling = dict(map(sampling_setting, model_arg or []))
        settings = LearningSettings.parse(
            topology=topology,
            service=service,
            seed=seed,
            salt=salt,
            catalog=catalog,
            rounds=rounds,
            tasks_per_round=tasks_per_round,
            max_steps=max_steps,
            repeats=repeats,
            spare_steps=spare_steps,
            trials=trials,
            max_cost=max_cost,
            levels=None if levels is None else levels.replace(",", " ").split(),
            observe_only=observe_only,
            areas=area,
            documentation=choices.documentation_in(docs or []),
            logs=choices.logs_in(incident_log or []),
            known=knowledge and read_library(knowledge),
            models=choices.models_of(model, role or [], api_base or [], model_args=sampling, **asking),
        )
        report = _with_progress(settings, out, choices.prices_of(settings, price or []))
        if as_json:
            print(json.dumps(report.model_dump()), file=stdout)
        else:
            print_report(report, stdout)
    _conclude(report)


def _with_progress(settings: "LearningSettings", out: Path, prices: "Prices") -> "RunReport":
    from incident_env.learning import run
    from incident_env.learning.events import Event
    from incident_env.learning.trial import drills_of

    sittings = len(drills_of(settings)) * settings.repeats
    events = 1 + sittings + settings.rounds * (settings.tasks_per_round + 2 + sittings)
    with terminal.progress_bar() as bar:
        line = bar.add_task("", total=settings.trials * events)

        def watch(trial: int, event: Event) -> None:
            bar.update(line, advance=1, description=f"trial {trial}, round {event.round}")

        return run.learn(settings, out, prices, watch)


def _conclude(report: "RunReport") -> None:
    from incident_env.cli.eval.progress import INTERRUPTED, UNFINISHED

    if stop := report.stopped:
        allowed = " once --max-cost allows it" * (stop.why == "max_cost")
        terminal.note(f"Stopped: {stop.cause}. The same command goes on from here{allowed}.")
        raise Exit(INTERRUPTED if stop.why == "interrupted" else UNFINISHED)
