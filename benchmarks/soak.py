"""Whether a server's memory stays flat, and it leaks no session, while clients vanish. Linux only.

python benchmarks/soak.py [EPISODES]

Every episode has a new seed. After each round the clients fall silent for the idle timeout, and the server
must then hold nothing. It fails if it does, if a finished episode has no record, or if memory grows.
"""

import http.client
import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from sockets import family, serving
from websockets.sync.client import connect

ROUNDS = 10
CLIENTS = 8
IDLE_S = 5
MOST_GROWTH = 1.05  # from the end of the third round, by when the bounded caches are full, to the last
TASKS = ("task_cpu_spike", "task_disk_full", "task_canary_poison", "task_expert", "easy", "easy", "medium")
FATES = {"finishes": 14, "hangs up": 3, "hangs up in mid-message": 2, "falls silent": 1}

Json = dict[str, Any]


def reset_of(seed: int) -> Json:
    return {"task_id": TASKS[seed % len(TASKS)], "seed": seed, "interface": "json" if seed % 100 else "shell"}


def actions_of(start: Json, fate: str) -> Iterator[Json]:
    data = start["observation"]["data"]
    target = data["alerts"][0]["service"]
    if "prometheus_url" in data:
        yield {"action_type": "shell", "command": "kubectl get pods -A"}
    for action_type in (
        "check_metrics",
        "read_logs",
        *("restart_service", "declare_rca") * (fate == "finishes"),
    ):
        yield {"action_type": action_type, "target": target}


def ask(link: http.client.HTTPConnection, method: str, path: str, fields: Json | None = None) -> Json:
    link.request(method, path, json.dumps(fields).encode() if fields else None)
    response = link.getresponse()
    answer: Json = json.load(response)
    if response.status != 200:
        sys.exit(f"{path} gave {response.status}: {answer}")
    return answer


def over_http(port: int, seed: int, fate: str, own: ExitStack) -> None:
    link = own.enter_context(closing(http.client.HTTPConnection("127.0.0.1", port, timeout=300)))
    start = ask(link, "POST", "/reset", reset_of(seed))
    for action in actions_of(start, fate):
        ask(link, "POST", "/step", {"session_id": start["session_id"], "action": action})
    if fate == "hangs up in mid-message":
        link.send(b'POST /step HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99\r\n\r\n{"session_id":')


def over_socket(port: int, seed: int, fate: str, own: ExitStack) -> None:
    link = own.enter_context(connect(f"ws://127.0.0.1:{port}/ws", proxy=None, ping_interval=None))

    def say(kind: str, data: Json) -> Json:
        link.send(json.dumps({"type": kind, "data": data}))
        answer: dict[str, Json] = json.loads(link.recv(300))
        if "observation" not in answer["data"]:
            sys.exit(f"a {kind} gave {answer}")
        return answer["data"]

    for action in actions_of(say("reset", reset_of(seed)), fate):
        say("step", action)
    if fate == "hangs up":  # with a step under way
        link.send(json.dumps({"type": "step", "data": {"action_type": "wait"}}))
    elif fate == "hangs up in mid-message":
        link.socket.sendall(b'\x81\xe3mask{"type":')
    if fate.startswith("hangs up"):
        link.close_socket()  # with no closing handshake


def play(port: int, lingering: ExitStack, seed: int) -> str:
    luck = random.Random(seed)
    (fate,) = luck.choices(list(FATES), list(FATES.values()))
    transports: list[Callable[[int, int, str, ExitStack], None]] = [over_http, over_socket]
    with ExitStack() as own:
        luck.choice(transports)(port, seed, fate, lingering if fate == "falls silent" else own)
    return fate


def held(pid: int, port: int) -> tuple[float, int, int]:
    """The server's resident memory in MB, its sessions and its open files, over all its processes."""
    files = sum(len(list((process / "fd").iterdir())) for process in family(pid))
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as link:
        sessions = sum(ask(link, "GET", "/metadata")["sessions"].values())
    statuses = "".join((process / "status").read_text() for process in family(pid))
    return sum(map(int, re.findall(r"VmRSS:\s+(\d+)", statuses))) / 1024, sessions, files


def main() -> None:
    per_round = (int(sys.argv[1]) if len(sys.argv) > 1 else 50_000) // ROUNDS
    fates: Counter[str] = Counter()
    rounds = []
    serve = ("-m", "incident_env", "serve", "--port=0", f"--idle-timeout-s={IDLE_S}", "--max-finished-mb=4")
    with tempfile.TemporaryDirectory() as out, serving(*serve, f"--out={out}") as (pid, port):
        print("episodes   memory  sessions  open files")
        for first in range(0, ROUNDS * per_round, per_round):
            with ExitStack() as lingering, ThreadPoolExecutor(CLIENTS) as clients:
                fates.update(clients.map(partial(play, port, lingering), range(first, first + per_round)))
                time.sleep(IDLE_S + 2)
                rounds.append(held(pid, port))
            print("{:8,} {:5.0f} MB {:9} {:11}".format(fates.total(), *rounds[-1]), flush=True)
        with Path(out, "trajectories.jsonl").open("rb") as file:
            records = sum(1 for _ in file)
    memory_mb, sessions, files = zip(*rounds, strict=True)
    growth = memory_mb[-1] / memory_mb[2]
    print(f"{dict(fates)}; {records:,} records; memory grew {growth:.3f} x after the third round")
    if any(sessions) or files[-1] > files[0] or records != fates["finishes"] or growth > MOST_GROWTH:
        sys.exit("the server leaks")


if __name__ == "__main__":
    main()
