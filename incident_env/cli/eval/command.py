"""`incident-env eval`."""

import json
from typing import Annotated

from typer import Option

from incident_env.cli import flags, terminal
from incident_env.cli.groupings import By, groupings
from incident_env.episode.arguments import Arguments
from incident_env.episode.trajectories import DEFAULT_PATH

_MODEL_CONCURRENCY = 4
_MAX_CONCURRENCY = 1024
_MAX_WORKERS = 1024


def eval(
    agent: Annotated[
        str | None, Option(metavar="NAME|module:Class", help="runbook (the default), random, or your own.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A language model, as litellm names it.")
    ] = None,
    command: Annotated[
        str | None,
        Option(metavar="'PROGRAM'", help="A shell command to run in each episode. --model reads its prose."),
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="For --command, in each episode.  [default: 600]")
    ] = None,
    suite: Annotated[
        str | None, Option(metavar="NAME", help="A fixed set of episodes: classic, bench or bench-lite.")
    ] = None,
    task: flags.Task = None,
    episodes: Annotated[int | None, Option(metavar="N", help="How many of --task.  [default: 10]")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The first seed of --task.  [default: 0]")] = None,
    trials: Annotated[int, Option(metavar="K", help="Plays of each incident, for pass^k.")] = 1,
    split: flags.Split = None,
    salt: flags.Salt = None,
    reward: flags.Reward = None,
    max_steps: flags.MaxSteps = None,
    topology: flags.Topology = None,
    faults: flags.Faults = None,
    dials: flags.Dials = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    knowledge: flags.Knowledge = None,
    values: flags.Values = None,
    notes: flags.Notes = None,
    freeze: flags.Freeze = False,
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The model's OpenAI-compatible endpoint.")
    ] = None,
    mode: Annotated[str | None, Option(metavar="json|schema|tools", help="How the model replies.")] = None,
    prompt: Annotated[
        str | None, Option(metavar="full|short", help="The system prompt. short is for a fine-tuned model.")
    ] = None,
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
    rpm: Annotated[
        float | None, Option(metavar="N", help="Most requests a minute to a provider, retries included.")
    ] = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="Stop before the run, in all, costs more than this.")
    ] = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="[MODEL=]IN,OUT", help="US dollars for a million tokens. May be repeated."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate tokens and cost. Asks no model and writes nothing.")
    ] = False,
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
            help=f"Episodes at once on each worker: 1, or {_MODEL_CONCURRENCY} if a model is asked.",
        ),
    ] = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", min=1, max=_MAX_WORKERS, help="Play on N processes, or on N of Ray's CPUs."),
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on a Ray cluster: auto, or its HOST:PORT.")
    ] = None,
    out: flags.Out = DEFAULT_PATH.parent,
    by: By = None,
    as_json: flags.Json = False,
) -> None:
    """Score an agent, a model or a program, and record every episode.

    The same command again plays only what is missing, and reports the whole run.

    \b
    Examples:
      incident-env eval --suite classic
      incident-env eval --agent my_agent:MyAgent --task task_cpu_spike --episodes 20
      incident-env eval --command 'sh examples/kubectl_agent.sh' --task easy --max-steps 60
      incident-env eval --task easy --episodes 100000 --workers 8
      incident-env eval --model MODEL --model-arg max_tokens=4000 --suite classic
      incident-env eval --model MODEL --task medium --knowledge my-knowledge --values prod.yaml
      incident-env eval --model MODEL --suite classic --trials 4 --dry-run
      incident-env eval --model MODEL --suite classic --trials 4 --max-cost 2 --by mechanism
    """
    with terminal.reserved_stdout() as stdout:  # from the start: importing an agent may print too
        from incident_env.cli.eval import choices
        from incident_env.cli.eval.placement import PlacementFlags
        from incident_env.cli.eval.progress import carry_out, conclude
        from incident_env.cli.eval.scoreboard import print_report
        from incident_env.evaluation.remote import Server
        from incident_env.evaluation.runs import Run

        conditions = {"split": split, "salt": salt, "reward": reward, "max_steps": max_steps}
        conditions |= {"topology": topology, "faults": faults, "dials": dials}
        interface = interface or (None if command is None else "shell")
        arguments = Arguments.parse(task_id=task, interface=interface, catalog=catalog, **conditions)
        arguments, plan = choices.episodes(arguments, suite, episodes, seed)
        plan, shown, path = plan.in_trials(trials), groupings(by), out / DEFAULT_PATH.name
        asking, limits = (model, api_base, mode, prompt, model_arg), (timeout, attempts, rpm)
        models = choices.ModelFlags(*asking, fallback, fallback_api_base, judge, judge_api_base, *limits)
        if command is None:
            player = choices.agent(agent, models.player(), time_limit)
        else:
            unusable = {"--agent": agent, "--url": url, "--ray": ray, "--max-cost": max_cost}
            player = choices.program(
                command, time_limit, models.player(), unusable | {"--dry-run": dry_run or None}
            )
        known = choices.knowledge(player, arguments, knowledge, values, notes, freeze)
        run = Run.of(
            player, arguments, models.judging(), None if url is None else Server.parse(url, token), known
        )
        prices = choices.prices(run, price, max_cost, dry_run)
        if dry_run:
            from incident_env.cli.eval.dry_run import forecast_of, print_forecast

            forecast = forecast_of(run, plan, path, prices)
            if as_json:
                print(json.dumps(forecast.as_json()), file=stdout)
            else:
                print_forecast(forecast, rpm, max_cost, stdout)
            return
        at_once = concurrency or (_MODEL_CONCURRENCY if (model or judge) and command is None else 1)
        report = carry_out(run, plan, path, prices, PlacementFlags(workers, ray, at_once), max_cost)
        if as_json:
            print(json.dumps(report.as_json()), file=stdout)
        else:
            print_report(report, shown, stdout)
    conclude(report)
