"""`incident-env serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from incident_env.cli import flags
from incident_env.cli.recording import warn_unrecorded
from incident_env.cli.terminal import note
from incident_env.episode.trajectories import DEFAULT_PATH, prepare
from incident_env.errors import InputError


def serve(
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 opens it to the network.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: flags.Token = None,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A name that a proxy or a web page may use. May be repeated."),
    ] = None,
    catalog: flags.Catalog = None,
    salt: flags.Salt = None,
    out: flags.Out = DEFAULT_PATH.parent,
    leaderboards: Annotated[
        Path | None, Option(metavar="DIR", help="Where the console finds AIOps leaderboards: leaderboards.")
    ] = None,
    play_only: Annotated[
        bool, Option("--play-only", help="The console shows no records and generates no datasets.")
    ] = False,
    workers: Annotated[
        int,
        Option(metavar="N", min=1, max=256, help="Processes that share the WebSockets. Limits are for each."),
    ] = 1,
    max_sessions: Annotated[
        int | None, Option(metavar="N", help="Unfinished episodes at once, and open sockets.")
    ] = None,
    max_finished_mb: Annotated[
        int | None, Option(metavar="MB", help="Records kept in memory for /grade and /record.")
    ] = None,
    max_message_kb: Annotated[
        int | None, Option(metavar="KB", help="The largest request body or socket message.")
    ] = None,
    idle_timeout_s: Annotated[
        float | None, Option(metavar="SECONDS", help="How long an unused session or socket is kept.")
    ] = None,
) -> None:
    """Serve episodes over HTTP, MCP and OpenEnv's WebSocket, and record each one that is finished.

    The web console is at /, and GET /metadata shows the limits in force.

    \b
    Example:
      incident-env serve --port 8000
      curl localhost:8000/reset -d '{"task_id": "task_cpu_spike", "seed": 7}'
    """
    from incident_env.catalog.loader import open_catalog
    from incident_env.server import ServerSettings, create_app
    from incident_env.server.listening import dedicate_process, is_exposed, listen, server_for, url_of
    from incident_env.server.origins import is_loopback
    from incident_env.server.workers.processes import check_platform, serve_with_workers

    settings = ServerSettings.parse(
        token=token,
        allowed_hosts=allow_host,
        salt=salt,
        catalog=catalog,
        trajectories=out / DEFAULT_PATH.name,
        leaderboards=leaderboards,
        play_only=play_only,
        max_sessions=max_sessions,
        max_finished_mb=max_finished_mb,
        max_message_kb=max_message_kb,
        idle_timeout_s=idle_timeout_s,
    )
    if workers > 1:
        check_platform()
    open_catalog(settings.catalog)  # so that a bad one is refused before the port is taken
    with listen(host, port) as listener:
        address = listener.getsockname()[0]
        settings = settings.model_copy(update={"loopback_only": is_loopback(address)})
        app = create_app(settings)
        if is_exposed(address, token):
            note(f"warning: anyone who can reach {host} can play and add to your records; set --token")
        try:
            prepare(settings.trajectories)
        except (OSError, InputError) as error:
            warn_unrecorded(str(error))
        where = f"{url_of(listener)} (open it in a browser) and recording to {settings.trajectories}"
        note(f"Serving on {where}. Ctrl-C stops it.")
        dedicate_process()
        with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has shut down
            if workers > 1:
                serve_with_workers(settings, listener, workers)
            else:
                server_for(app, settings.idle_timeout_s).run([listener])
