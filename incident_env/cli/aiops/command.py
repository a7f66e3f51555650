"""`incident-env aiops`."""

import typer

from incident_env.cli.aiops.algorithms import algorithms
from incident_env.cli.aiops.dataset import dataset
from incident_env.cli.aiops.leaderboard import leaderboard
from incident_env.cli.aiops.plan import plan
from incident_env.console.workbench import missing_extra
from incident_env.errors import InputError

aiops = typer.Typer(rich_markup_mode=None)
aiops.command()(plan)
aiops.command()(dataset)
aiops.add_typer(algorithms, name="algorithms")
aiops.command()(leaderboard)


@aiops.callback()
def _require_the_extra() -> None:
    """Make datasets of faults, and rank AIOps algorithms on them.

    \b
    Example:
      incident-env aiops dataset --plan plan.yaml --out data/shop
      incident-env aiops leaderboard data/shop
    """
    if cause := missing_extra():
        raise InputError(cause)
