"""How much longer 256 sessions wait for their answers while one more sends the heaviest legal commands.

python benchmarks/isolation.py [FLAGS OF serve]

The 256 either send without pause, which keeps the server busy, or think for about a second before each
message, which leaves it nearly idle and their usual wait very short. The heavy session never pauses. Rounds
with it and without it alternate, so that a busy host slows both.
"""

import heapq
import json
import os
import random
import selectors
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, count, cycle
from multiprocessing import get_context
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event

from socket_load import Client, Exchange, answer
from sockets import SESSIONS, Served, connect, serving
from speed import write_scripts

from incident_env.catalog.loader import open_catalog

ROUNDS = 4
ROUND_S = 4
GOAL = 5  # times the 99th percentile without the heavy session

_QUERY = "curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode "
_EIGHT_TIMES = "curl -sG $PROMETHEUS_URL/api/v1/query?n=[1-8] --data-urlencode "
HEAVY_COMMANDS = [
    "; ".join([_EIGHT_TIMES + """'query={job=~".+"}[10m]'"""] * 4),
    "; ".join([_EIGHT_TIMES + """'query={job=~".+"}'"""] * 4),
    "; ".join([_EIGHT_TIMES + "'query=quantile_over_time(0.9, sum(up)[12h:1s])'"] * 4),
    "; ".join(["curl -s $PROMETHEUS_URL/api/v1/labels?n=[1-8]"] * 4),
    _QUERY + """'query={job=~".+"}[10m]' | grep -oE '[0-9]+' | sort -n | uniq -c | sort -rn""",
    "; ".join(["kubectl get all -A -o yaml | sort | grep -iE '(a|b|c)+.*[0-9]{3}'"] * 4),
    "; ".join(["kubectl describe pods -A"] * 4),
    "jq -n 'def f: f; f'",
    "kubectl -n kube-system exec deploy/coredns -- sh -c 'while :; do ps aux; done'",
]
LIGHT_COMMANDS = ["kubectl get pods -A", "kubectl get events -A", _QUERY + "query=up", "kubectl top pods -A"]


def exchange(kind: str, **data: object) -> Exchange:
    return Exchange.of(json.dumps({"type": kind, "data": data}), '{"type":"observation"', steps=1)


def shell_episodes(task: str, commands: list[str], seeds: Iterator[int]) -> Iterator[Exchange]:
    for seed in seeds:
        yield exchange("reset", task_id=task, seed=seed, interface="shell", max_steps=len(commands) + 1)
        yield from (exchange("step", action_type="shell", command=command) for command in commands)
        yield exchange("step", action_type="declare_rca", target="none")


def heavy_commands() -> Iterator[Exchange]:
    """An episode of this length is played again for its record."""
    return shell_episodes("expert", HEAVY_COMMANDS * 3, count())


def heavy_resets() -> Iterator[Exchange]:
    return (exchange("reset", task_id="postmortem", seed=seed) for seed in count())


def largest_messages() -> Iterator[Exchange]:
    """Just under the default --max-message-kb, and of the shape that is slowest to read."""
    step = exchange("step", action_type="read_logs", target=[[]] * 9900, note='"\\' * 250_000)
    return cycle([exchange("reset", task_id="task_cpu_spike"), *[step] * 5])


HEAVY = {"commands": heavy_commands, "resets": heavy_resets, "messages": largest_messages}


def send_heavy(port: int, kind: str, wanted: Event, resting: Event, answers: "Synchronized[int]") -> None:
    """In a process of its own, so that sending and reading do not delay the other clients."""
    client = Client(port, HEAVY[kind]())
    while True:
        if not wanted.is_set():
            resting.set()
            wanted.wait()
        answer(client)
        answers.value += 1


class HeavySession:
    def __init__(self, port: int, kind: str, cleanup: ExitStack) -> None:
        spawn = get_context("spawn")
        self._wanted, self._resting, self.answers = spawn.Event(), spawn.Event(), spawn.Value("i")
        process = spawn.Process(
            target=send_heavy, args=(port, kind, self._wanted, self._resting, self.answers)
        )
        process.start()
        cleanup.callback(process.join)
        cleanup.callback(process.terminate)
        self._await_rest()

    @contextmanager
    def sending(self) -> Iterator[None]:
        self._resting.clear()
        self._wanted.set()
        yield
        self._wanted.clear()
        self._await_rest()

    def _await_rest(self) -> None:
        if not self._resting.wait(300):
            sys.exit("the heavy session failed")


def waits_ms(clients: list[Client], think_s: float) -> list[float]:
    """Each wait counts from when the message was due, so a stall cannot hide by delaying the sender."""
    waits, began_s = [], time.monotonic()
    due = sorted((began_s + random.uniform(0, think_s), number) for number in range(len(clients)))
    asked_s: dict[int, float] = {}
    with selectors.SelectSelector() as selector:  # epoll would round each pause up to a millisecond
        while due or asked_s:
            while due and due[0][0] <= time.monotonic():
                due_s, number = heapq.heappop(due)
                asked_s[number] = due_s
                clients[number].ask()
                selector.register(clients[number].socket, selectors.EVENT_READ, number)
            for key, _ in selector.select(max(due[0][0] - time.monotonic(), 0) if due else None):
                if clients[key.data].answered():
                    selector.unregister(key.fileobj)
                    waits.append(1000 * (time.monotonic() - asked_s.pop(key.data)))
                    if (next_s := time.monotonic() + random.uniform(0, 2 * think_s)) < began_s + ROUND_S:
                        heapq.heappush(due, (next_s, key.data))
    return waits


def players(server: Served, kind: str, cleanup: ExitStack) -> list[Client]:
    if kind != "shell":
        tasks = list(open_catalog().suite("classic").tasks) if kind == "classic" else [kind]
        scripts = write_scripts("runbook", tasks, range(2 * SESSIONS // len(tasks)))
        return connect(server, scripts, cleanup, echoed=False)
    episodes = (shell_episodes("easy", LIGHT_COMMANDS * 2, count(seed, SESSIONS)) for seed in range(SESSIONS))
    clients = [Client(server.port, each) for each in episodes]
    for client in clients:
        cleanup.enter_context(client.socket)
    return clients


def compare(label: str, clients: list[Client], heavy: HeavySession, think_s: float) -> float:
    alone, beside, answered = [], [], heavy.answers.value
    for _ in range(ROUNDS):
        alone.append(waits_ms(clients, think_s))
        with heavy.sending():
            beside.append(waits_ms(clients, think_s))
    before, after = (statistics.quantiles(chain(*rounds), n=100)[98] for rounds in (alone, beside))
    print(
        f"{label:42}{before:8.1f} ms{after:8.1f} ms{after / before:6.1f} x"
        f"{heavy.answers.value - answered:8}{os.getloadavg()[0]:6.1f}",
        flush=True,
    )
    return after / before


def main() -> None:
    random.seed(0)
    ratios = []
    with (
        tempfile.TemporaryDirectory() as out,
        serving("-m", "incident_env", "serve", "--port=0", f"--out={out}", *sys.argv[1:]) as server,
    ):
        print(f"{'99th percentile':42}{'alone':>11}{'beside':>11}{'':8}{'heavy':>8}{'load':>6}")
        for playing, sending in [("classic", each) for each in HEAVY] + [
            ("easy", "commands"),
            ("easy", "resets"),
            ("shell", "commands"),
        ]:
            with ExitStack() as cleanup:
                clients, heavy = (
                    players(server, playing, cleanup),
                    HeavySession(server.port, sending, cleanup),
                )
                waits_ms(clients, 0)  # to warm up
                for pace, think_s in (("no pause", 0), ("thinking", 1)):
                    ratios.append(compare(f"{playing}, {pace}; heavy {sending}", clients, heavy, think_s))
    if max(ratios) > GOAL:
        sys.exit(f"a ratio is over {GOAL}")


if __name__ == "__main__":
    main()
