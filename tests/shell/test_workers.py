"""The processes that interpret commands: that one can die alone, and that none is shared or left behind."""

import os
import random
import re
import select
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from incident_env.kube.client import Output
from incident_env.server.episodes import threads
from incident_env.shell.bash import host, workers
from incident_env.shell.bash.files import read_file
from incident_env.shell.bash.scripts import run_script
from incident_env.shell.bash.terminal import Terminal

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a worker's memory")

DROPPED = Output(
    "",
    "bash: the command took too much time or memory, and its output and files were dropped; "
    "the rest was not run\n",
    2,
)
# If the boundary ever fails, this limit keeps the test from taking the machine's memory.
PROGRAM = """
import os, resource, sys
from incident_env.shell.bash import workers
from incident_env.shell.bash.terminal import Terminal
with open("/proc/self/statm") as sizes:
    size = int(sizes.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**30,) * 2)
terminal = Terminal({})
def run(command):
    return terminal.run(command, {}, now_unix_s=lambda: 0, sleep=print, most_calls=4)
"""


def run(command, **tools):
    return Terminal({}).run(command, tools, now_unix_s=lambda: 0, sleep=print, most_calls=4)


def program(text):
    return [sys.executable, "-W", "error::ResourceWarning", "-c", PROGRAM + textwrap.dedent(text)]


def printed_by(text):
    ended = subprocess.run(program(text), capture_output=True, text=True, timeout=100, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.splitlines()


@on_linux
@pytest.mark.parametrize(
    "greedy",
    [
        "A=$(tr '\\0' a < f); echo " + '"$A"' * 1500,
        *(
            pytest.param(command, marks=pytest.mark.integration)
            for command in (
                "sort " + "f " * 2000,
                "A=$(tr '\\0' a < f); echo " + '"$A" ' * 1500,
                "paste " + "f " * 2000,
                "for n in {1..900}; do cat f; done > /dev/null",
            )
        ),
    ],
    ids=lambda command: command[:40],
)
def test_a_command_that_takes_gigabytes_ends_alone(greedy):
    lines = printed_by(f"""
        run("cat /dev/zero > f")
        print(run("echo a; touch g; " + {greedy!r}))
        print(run("ls").stdout, end="")
    """)
    assert lines == [repr(DROPPED), "f"]


@on_linux
@pytest.mark.integration
def test_forks_and_daemonic_processes_have_workers_of_their_own():
    lines = printed_by("""
        import multiprocessing
        def in_child(word):
            return run(f"echo {word}").stdout.strip(), workers._IDLE[-1].process.pid
        run("true")
        ours = workers._IDLE[-1].process.pid
        with multiprocessing.get_context("fork").Pool(2) as pool:
            words, pids = zip(*pool.map(in_child, "abcd"))
        print(*words, ours in pids, in_child("e") == ("e", ours))
    """)
    assert lines == ["a b c d False True"]


@on_linux
@pytest.mark.integration
def test_a_worker_goes_when_its_parent_is_killed_though_a_fork_lives_on():
    text = """
        run("true")
        if os.fork():
            print(workers._IDLE[-1].process.pid, flush=True)
        sys.stdin.read()
    """
    with subprocess.Popen(program(text), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        assert not select.select([worker], [], [], 0)[0]
        parent.kill()
        assert select.select([worker], [], [], 20)[0]
        os.close(worker)


@on_linux
def test_a_worker_loads_no_simulator_and_is_given_no_secret(monkeypatch):
    monkeypatch.setenv("SECRET", "real")
    monkeypatch.setattr(workers, "_IDLE", [])
    worker = workers.take()
    try:
        about = Path(f"/proc/{worker.process.pid}")
        assert not re.search("numpy|pydantic", (about / "maps").read_text())
        assert "SECRET" not in (about / "environ").read_text()
    finally:
        worker.end()


def test_an_idle_worker_that_was_killed_costs_no_command():
    run("true")
    process = workers._IDLE[-1].process
    process.kill()
    process.wait()
    assert run("echo a") == Output("a\n")


def test_a_worker_that_cannot_start_is_an_error_and_no_observation(monkeypatch):
    monkeypatch.setattr(workers, "_IDLE", [])
    monkeypatch.setattr(sys, "path", [])
    with pytest.raises(RuntimeError, match="did not start"):
        run("true")


def test_commands_on_several_threads_do_not_wait_for_each_other():
    together = threading.Barrier(3, timeout=30)

    def meet(arguments, stdin):
        together.wait()
        return Output(read_file("f"))

    with ThreadPoolExecutor(3) as pool:
        outputs = pool.map(lambda word: run(f"echo {word} > f; meet", meet=meet).stdout, "abc")
        assert list(outputs) == ["a\n", "b\n", "c\n"]


@pytest.mark.integration
def test_a_server_does_not_hold_other_work_back_for_a_busy_worker(monkeypatch):
    monkeypatch.setattr(threads, "HEAD_START_S", 60)
    monkeypatch.setattr(host, "MAX_CPU_S", 0.2)
    pool, begun, passed = threads.Threads(), threading.Event(), threading.Event()

    def long_work():
        begun.set()
        run("jq -n 'last(range(1e12))'")
        return passed.wait(10)

    long = pool.submit(long_work)
    assert begun.wait(10)
    pool.submit(passed.set)
    assert long.result()


@pytest.mark.integration
def test_a_worker_cannot_pass_its_memory_on(monkeypatch):
    given = []
    command = "A=$(seq 90000); tool " + '"$A" ' * 5
    assert run(command, tool=lambda *call: given.append(call)).status == 126
    monkeypatch.setattr(workers, "_IDLE", [])
    monkeypatch.setattr(workers, "MAX_MESSAGE_BYTES", 10_000)
    assert run("seq 9000 | tool", tool=lambda *call: given.append(call)) == DROPPED
    assert not given


@pytest.mark.integration
def test_a_script_that_uses_up_the_time_stops_the_script_that_started_it(monkeypatch):
    def in_pod(*words):
        tools = {"inner": lambda arguments, stdin: in_pod("jq", "-n", "last(range(1e12))").output}
        return run_script(list(words), "", environment={}, files={}, tools=tools, now_unix_s=0, hostname="a")

    monkeypatch.setattr(host, "MAX_CPU_S", 0.05)
    assert in_pod("sh", "-c", "inner; echo after")[:3] == (Output(), 0, True)


@pytest.mark.parametrize("text", ["", "a\n", "".join(f"a|b {n}\n" for n in range(12)) + "last"])
def test_a_plain_pipe_needs_no_worker_and_prints_what_the_interpreter_would(text, monkeypatch):
    def tool(arguments, stdin):
        return Output(text, "warning\n", 3)

    filters = [
        "head",
        "head -1",
        "head -n 13",
        "grep 'a|b' | tail -n+3|head -n2",
        "egrep -ce 1 -e z",
        "grep z",
    ]
    interpreted = [run(f"true; tool | {each}", tool=tool) for each in [*filters, "grep -E '('"]]
    monkeypatch.setattr(workers, "take", None)
    assert [run(f"tool | {each}", tool=tool) for each in [*filters, "grep -E '('"]] == interpreted


@pytest.mark.parametrize("flags", ["", "-r", "-n", "-k2", "-k 3 -r", "-k2 -rn", "-nk3", "-r -k9 -n"])
def test_a_plain_sort_gives_the_interpreters_order(flags, monkeypatch):
    draw = random.Random(flags)
    words = [
        "a",
        "B",
        "10m",
        "9m",
        "-3",
        "-",
        "+4",
        "1.5",
        ".5",
        "1e3",
        "007",
        "7",
        "0",
        "-0",
        "é",
        " ",
        "\t",
        "",
    ]
    text = "\n".join(" ".join(draw.choices(words, k=draw.randrange(5))) for _ in range(300))
    interpreted = run(f"true; tool | sort {flags}", tool=lambda *_: Output(text))
    monkeypatch.setattr(workers, "take", None)
    assert run(f"tool | sort {flags}", tool=lambda *_: Output(text)) == interpreted


@pytest.mark.parametrize("rest", ["grep -c root /etc/passwd", "tail /etc/hostname", "head -c1", "| echo b"])
def test_any_other_pipe_is_interpreted(rest):
    def tool(arguments, stdin):
        return Output("abc\n", status=1)

    assert run(f"tool |{rest}", tool=tool) == run(f"true; tool |{rest}", tool=tool)
