"""`incident-env aiops plan`, and the options by which any command is given a plan."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from incident_env.cli import flags, terminal
from incident_env.errors import InputError

if TYPE_CHECKING:
    from incident_env.aiops.plans import Plan, Schedule

Topology = Annotated[
    str | None,
    typer.Option(
        "--topology", metavar="NAME", help="In place of the plan's. For a manifest: online-boutique."
    ),
]
Target = Annotated[
    str | None, typer.Option("--target", metavar="SERVICE|POD", help="Where a manifest's experiments strike.")
]
Map = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="LABEL=SERVICE", help="Where a manifest's label points. May be repeated."),
]
Duration = Annotated[str | None, typer.Option("--duration", metavar="TIME", help="In place of the plan's.")]
Seed = Annotated[int | None, typer.Option("--seed", metavar="N", help="In place of the plan's.")]


def plan(
    source: Annotated[
        str, typer.Argument(metavar="PLAN", help="A plan's file or name, or Chaos Mesh manifests.")
    ],
    topology: Topology = None,
    target: Target = None,
    mapped: Map = None,
    duration: Duration = None,
    seed: Seed = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Save it as a plan, with its campaigns drawn."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    catalog: flags.Catalog = None,
    as_json: flags.Json = False,
) -> None:
    """Check a fault plan, and list every fault that it will inject.

    \b
    Example:
      incident-env aiops plan scenario-2
      incident-env aiops plan burn-cpu.yaml --target cartservice --out plan.yaml
    """
    from incident_env.aiops.plans import Schedule, save_plan

    if out and out.exists() and not force:
        raise InputError(f"{out} exists: --force replaces it")
    with noting_warnings():
        read = read_plan(
            source, mapped, topology=topology, duration=duration, seed=seed, target=target, catalog=catalog
        )
        schedule = Schedule(read, catalog)
    if out:
        save_plan(schedule.drawn_plan(), out)
    if not as_json:
        _print(schedule)
        return
    faults = [
        {
            "behavior": behavior,
            "service": struck.service.name,
            "target": struck.name,
            "start_s": start_s,
            "duration_s": duration_s,
            "levers": {
                lever.name.lower(): size for lever, size in (effect.levers | effect.peer_levers).items()
            },
        }
        for behavior, struck, start_s, duration_s, effect, _ in schedule.injections
    ]
    about = {"topology": read.topology, "start": read.start.isoformat(), "duration_s": read.duration}
    print(json.dumps(about | {"seed": read.seed, "faults": faults}))


def read_plan(source: str, mapped: list[str] | None, **options: Any) -> "Plan":
    """A label of `--map` is a value, or `key=value`. The options are those of `load_plan`."""
    from incident_env.aiops.plans import load_plan

    pairs = [pair.rpartition("=") for text in mapped or [] for pair in text.split(",")]
    if not all(label and name for label, _, name in pairs):
        raise InputError("--map takes LABEL=SERVICE, as in tikv=cartservice")
    return load_plan(source, labels={label: name for label, _, name in pairs}, **options)


@contextmanager
def noting_warnings(*, before_errors: bool = False) -> Iterator[None]:
    """An error is told alone, unless `before_errors` says that what was skipped may be its cause."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", UserWarning)
        try:
            yield
        except InputError:
            if before_errors:
                _note(caught)
            raise
    _note(caught)


def _note(caught: list[warnings.WarningMessage]) -> None:
    for message in dict.fromkeys(str(each.message) for each in caught):
        terminal.note(f"warning: {message}")


def _print(schedule: "Schedule") -> None:
    from incident_env.aiops.plans.times import spelled

    read, count = schedule.plan, len(schedule.injections)
    table = terminal.table(["date (UTC)", "target", "behaviour"], ["start", "duration"])
    for behavior, struck, start_s, duration_s, *_ in schedule.injections:
        date = f"{read.start + timedelta(seconds=start_s):%Y-%m-%d %H:%M:%S}"
        table.add_row(date, struck.name, behavior, spelled(start_s), spelled(duration_s))
    terminal.console().print(table)
    print(
        f"{count} fault{'s' * (count != 1)} in {spelled(read.duration)} of {read.topology}, seed {read.seed}."
    )
