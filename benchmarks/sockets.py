"""Steps a second of 256 WebSocket sessions at once, as a ratio to a bare FastAPI echo socket's. Linux only.

python benchmarks/sockets.py [FLAGS OF serve]

The sessions replay `runbook`'s actions. Resets, grading and records take time and count as no step. The echo
server runs under uvicorn with our settings, is sent the same messages, and has each counted as a step.
On a busy machine go by the CPU times: the share of it that --workers gets is up to the scheduler.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, cycle
from pathlib import Path
from typing import NamedTuple

from fastapi import FastAPI, WebSocket, WebSocketDisconnect
from socket_load import Client, Exchange, play
from speed import Script, write_scripts

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.listening import listen, server_for, url_of

SESSIONS = 256
EPISODES = 8 * SESSIONS  # different ones
ROUNDS = 9
ROUND_S = 2


class Served(NamedTuple):
    pid: int
    port: int


class Spell(NamedTuple):
    steps: float
    wall_s: float
    server_s: float  # of CPU time, in all of its processes
    client_s: float


def serve_echo() -> None:
    app = FastAPI()

    @app.websocket("/ws")
    async def echo(socket: WebSocket) -> None:
        await socket.accept()
        with suppress(WebSocketDisconnect):
            while True:
                await socket.send_text(await socket.receive_text())

    listener = listen("127.0.0.1", 0)
    print(f"Serving on {url_of(listener)}", file=sys.stderr, flush=True)
    server_for(app).run([listener])


@contextmanager
def serving(*arguments: str) -> Iterator[Served]:
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline() if process.stderr else ""
            if not (port := re.match(r"Serving on http://127\.0\.0\.1:(\d+)", said)):
                sys.exit(f"a server did not start: {said}")
            yield Served(process.pid, int(port[1]))
        finally:
            process.terminate()


def family(pid: int) -> list[Path]:
    """The folders in /proc of a process and those below it."""
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [Path(f"/proc/{pid}"), *chain.from_iterable(family(int(child)) for child in children.split())]


def cpu_s(pid: int) -> float:
    stats = ((process / "stat").read_text().rpartition(")")[2].split() for process in family(pid))
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def exchanges(script: Script, echoed: bool) -> list[Exchange]:
    task, seed, actions = script
    texts = [json.dumps({"type": "reset", "data": {"task_id": task, "seed": seed}})]
    texts += [json.dumps({"type": "step", "data": action}) for action in actions]
    if echoed:
        return [Exchange.of(text, text, steps=1) for text in texts]
    return [
        Exchange.of(text, '"done":true' if step == len(actions) else '"done":false', steps=min(step, 1))
        for step, text in enumerate(texts)
    ]


def connect(server: Served, scripts: list[Script], cleanup: ExitStack, echoed: bool) -> list[Client]:
    clients = []
    for session in range(SESSIONS):
        own = chain.from_iterable(exchanges(script, echoed) for script in scripts[session::SESSIONS])
        clients.append(Client(server.port, cycle(list(own))))
        cleanup.enter_context(clients[-1].socket)
    return clients


def spell(server: Served, clients: list[Client]) -> Spell:
    before = time.monotonic(), cpu_s(server.pid), time.process_time()
    steps = play(clients, ROUND_S)
    after = time.monotonic(), cpu_s(server.pid), time.process_time()
    return Spell(steps, *(end - start for start, end in zip(before, after, strict=True)))


def simulator_us(scripts: list[Script]) -> float:
    """CPU time for a step with no server around it, and no record."""
    started_s = time.process_time()
    for task, seed, actions in scripts:
        episode = Episode(Arguments(task_id=task), seed)
        for action in actions:
            episode.step(action)
    return (time.process_time() - started_s) / sum(len(actions) for _, _, actions in scripts) * 1e6


def compare(label: str, tasks: list[str], ours: Served, echo: Served) -> None:
    """Short rounds, each beside its own baseline, so that a busy host slows both."""
    scripts = write_scripts("runbook", tasks, range(EPISODES // len(tasks)))
    with ExitStack() as cleanup:
        playing = connect(ours, scripts, cleanup, echoed=False)
        echoing = connect(echo, scripts, cleanup, echoed=True)
        _, *pairs = [(spell(ours, playing), spell(echo, echoing)) for _ in range(1 + ROUNDS)]  # one warms up
    ratios = [(own.steps / own.wall_s) / (bare.steps / bare.wall_s) for own, bare in pairs]
    low, ratio, high = statistics.quantiles(ratios)
    print(f"{label}: {ratio:.2f} x (quartiles {low:.2f} and {high:.2f}), at load {os.getloadavg()[0]:.1f}")
    for name, spells in zip(("incident-env", "echo"), zip(*pairs, strict=True), strict=True):
        steps, wall_s, server_s, client_s = map(sum, zip(*spells, strict=True))
        cpu = f"server {server_s / steps * 1e6:4.0f} us, clients {client_s / steps * 1e6:3.0f} us"
        print(f"  {name:13}{steps / wall_s:7,.0f} steps/s; CPU for a step: {cpu}")
    print(f"  the simulator alone takes {simulator_us(scripts):.0f} us", flush=True)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as out,
        serving("-m", "incident_env", "serve", "--port=0", f"--out={out}", *sys.argv[1:]) as ours,
        serving(__file__, "echo") as echo,
    ):
        print(f"{SESSIONS} sessions, medians of {ROUNDS} rounds:")
        compare("classic", list(open_catalog().suite("classic").tasks), ours, echo)
        compare("easy", ["easy"], ours, echo)


if __name__ == "__main__":
    serve_echo() if sys.argv[1:] == ["echo"] else main()
