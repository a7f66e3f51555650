"""`incident-env mcp`."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from incident_env.cli import flags, terminal
from incident_env.cli.recording import prepare_or_warn
from incident_env.episode.trajectories import DEFAULT_PATH
from incident_env.errors import InputError

_NEVER_S = 1e9  # a conversation may rest for days, and its one episode keeps nobody else out


def mcp(
    task: flags.Task = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="Of the first episode; later ones count up. Random by default.")
    ] = None,
    split: flags.Split = None,
    salt: flags.Salt = None,
    reward: flags.Reward = None,
    max_steps: flags.MaxSteps = None,
    topology: flags.Topology = None,
    faults: flags.Faults = None,
    dials: flags.Dials = None,
    interface: flags.Interface = None,
    catalog: flags.Catalog = None,
    agent: Annotated[
        str | None, Option(metavar="LABEL", help="For the records, in place of the host's name.")
    ] = None,
    out: flags.Out = DEFAULT_PATH.parent,
) -> None:
    """Serve episodes to an MCP host over standard input and output, and record each one that is finished.

    Without --task, the agent chooses the task.

    \b
    Example, as the command of a server in the host's settings:
      incident-env mcp --task medium --out ~/incidents
    """
    with terminal.reserved_stdout() as stdout:
        from incident_env.catalog.loader import open_catalog
        from incident_env.server.mcp.clients import McpClient
        from incident_env.server.mcp.methods import McpMethods
        from incident_env.server.mcp.stdio import converse
        from incident_env.server.refusal import Refusal
        from incident_env.server.sessions.registry import Sessions
        from incident_env.server.settings import ServerSettings

        if salt and (split or "").strip().lower() != "test":
            raise InputError("--salt makes a private test set, so it needs --split test")
        path = out.expanduser() / DEFAULT_PATH.name  # a host starts us with no shell
        catalog = catalog and catalog.expanduser()
        open_catalog(catalog)  # so that a wrong one fails now, and not at the first incident
        settings = ServerSettings.parse(
            salt=salt,
            catalog=catalog,
            trajectories=path,
            idle_timeout_s=_NEVER_S,
            client_is_operator=True,
            child_processes=False,
        )
        fields = {"task_id": task, "seed": seed, "split": split, "reward": reward, "max_steps": max_steps}
        fields |= {
            "topology": topology,
            "faults": faults,
            "dials": dials,
            "interface": interface,
            "agent": agent,
        }
        try:
            client = McpClient.of(fields, settings)
        except Refusal as refusal:
            raise InputError(str(refusal)) from None
        prepare_or_warn(path)
        terminal.note(f"Speaking MCP on standard input and output, and recording to {path.resolve()}.")
        with suppress(KeyboardInterrupt, BrokenPipeError):
            converse(McpMethods(Sessions(settings), client), sys.stdin.buffer, stdout)
