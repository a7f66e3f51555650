"""`incident-env aiops dataset`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from incident_env.cli import flags, terminal
from incident_env.cli.aiops import plan as plan_flags
from incident_env.errors import InputError

if TYPE_CHECKING:
    from incident_env.aiops.generation.manifest import Manifest, SuiteManifest


def dataset(
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new folder for the dataset.")],
    plan: Annotated[
        str | None,
        typer.Option("--plan", metavar="FILE", help="A plan, Chaos Mesh manifests, or scenario-1, -2 or -3."),
    ] = None,
    suite: Annotated[
        str | None, typer.Option("--suite", metavar="NAME", help="Write a suite's incidents, and not a plan.")
    ] = None,
    layout: Annotated[
        str, typer.Option("--format", metavar="csv|parquet|rcaeval", help="csv is MicroServo's layout.")
    ] = "csv",
    since: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Start of the window: such as 2h, or a date.")
    ] = None,
    until: Annotated[str | None, typer.Option("--to", metavar="TIME", help="End of the window.")] = None,
    trace_rate: Annotated[
        float | None,
        typer.Option(
            "--trace-rate", metavar="SHARE", help="Of requests that are traced: 0.002. 0 for no traces."
        ),
    ] = None,
    log_rate: Annotated[
        float | None, typer.Option("--log-rate", metavar="SHARE", help="Of requests that are logged: 0.001.")
    ] = None,
    no_logs: Annotated[bool, typer.Option("--no-logs", help="Write no logs at all.")] = False,
    sites: Annotated[
        int | None,
        typer.Option("--sites", metavar="N", help="Write a dataset for each of N seeds of the plan."),
    ] = None,
    topology: plan_flags.Topology = None,
    target: plan_flags.Target = None,
    mapped: plan_flags.Map = None,
    duration: plan_flags.Duration = None,
    seed: plan_flags.Seed = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a dataset that is already in DIR.")] = False,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Simulate a fault plan, and write its metrics, logs, traces and ground truth.

    \b
    Example:
      incident-env aiops dataset --plan scenario-2 --to 6h --out data/stress
      incident-env aiops dataset --plan burn-cpu.yaml --target cartservice --out data/burn
      incident-env aiops dataset --plan training --topology generated --sites 8 --out data/sites
      incident-env aiops dataset --suite bench-lite --format parquet --out data/incidents
    """
    if (plan is None) == (suite is None):
        raise InputError("give either --plan FILE or --suite NAME")
    if suite and (seed is not None or any((since, until, topology, target, mapped, duration))):
        raise InputError("--from, --to, --topology, --target, --map, --duration and --seed go with --plan")
    if suite and sites is not None:
        raise InputError("--sites goes with --plan")
    from incident_env.aiops.generation.dataset import generate_dataset, generate_sites, generate_suite

    rates = {"trace_rate": trace_rate, "log_rate": log_rate}
    options: dict[str, Any] = {name: rate for name, rate in rates.items() if rate is not None}
    options |= {"layout": layout, "logs": not no_logs, "catalog": catalog, "force": force}
    with plan_flags.noting_warnings(), terminal.progress_bar() as bar:
        task = bar.add_task("simulating", total=None)
        options["progress"] = lambda done, total: bar.update(task, completed=done, total=total)
        made: Manifest | SuiteManifest
        if plan is None:
            made = generate_suite(suite or "", out, **options)
        else:
            read = plan_flags.read_plan(
                plan, mapped, topology=topology, duration=duration, seed=seed, target=target, catalog=catalog
            )
            options |= {"since": since, "until": until}
            made = (
                generate_dataset(read, out, **options)
                if sites is None
                else generate_sites(read, sites, out, **options)
            )
    print(
        made.model_dump_json()
        if as_json
        else terminal.one_line(_summary(made, out, "sites" if sites else "incidents"))
    )


def _summary(made: "Manifest | SuiteManifest", out: Path, parts: str) -> str:
    from incident_env.aiops.generation.manifest import SuiteManifest
    from incident_env.aiops.plans.times import spelled

    if isinstance(made, SuiteManifest):
        what = f"{len(made.cases)} {parts}"
    else:
        faults = f"{made.faults} fault{'s' * (made.faults != 1)}"
        traced = f"{made.trace_rate * 100:g}% of requests traced"
        what = f"{spelled(made.end - made.start)} of {made.topology}, with {faults} and {traced},"
    size_mb = sum(path.stat().st_size for path in out.expanduser().rglob("*") if path.is_file()) / 1e6
    next_step = f"incident-env aiops leaderboard {shlex.quote(str(out))}"
    return f"Wrote {what} to {out} ({size_mb:,.1f} MB). Next: {next_step}"
