"""Programs that turn back to the shell that called them, which is waiting in a worker."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from incident_env.kube.client import Output
from incident_env.raw.steps import RawStep
from incident_env.shell.bash import workers
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.bash.host import MAX_DEPTH, TIMED_OUT
from incident_env.shell.bash.scripts import MAX_CALLS, run_script
from incident_env.shell.session import Session

TOO_DEEP = f"shells may be nested {MAX_DEPTH} deep"


def script(text, **tools):
    tools["child"] = lambda words, stdin: CALLER.get().shell.start(words, stdin)
    return run_script(
        ["sh", "-c", text], "", environment={}, files={}, tools=tools, now_unix_s=0, hostname="a"
    )


def test_a_child_shell_has_its_callers_files_directory_and_variables(shop):
    command = "cd /tmp; export A=b; echo c | sudo sh -c 'echo $A $(cat) > f'; sudo ls; cat /tmp/f"
    assert shop.ssh("orders", command) == Output("f\nb c\n")
    assert shop.ssh("orders", "sudo cat /tmp/f") == Output("b c\n")


def test_timeout_cuts_short_a_tool_that_sleeps():
    def stay(arguments, stdin):
        CALLER.get().shell.sleep(100)
        return Output("woke\n")

    ran = script("timeout 5 stay; echo $?; timeout 7 child timeout 50 stay; echo $?; stay", stay=stay)
    assert (ran.output, ran.slept_s) == (Output(f"{TIMED_OUT}\n{TIMED_OUT}\nwoke\n"), 112)


def test_the_calls_of_a_child_shell_count_though_it_is_stopped():
    calls = []

    def note(arguments, stdin):
        calls.append(arguments)
        return Output()

    loop = "while true; do timeout 1 child sh -c '" + "note; " * 8 + "sleep 2'; done"
    assert script(loop, note=note).endless
    assert len(calls) == MAX_CALLS // 10 * 8


def test_child_shells_share_their_callers_worker(monkeypatch):
    taken, take = [], workers.take
    monkeypatch.setattr(workers, "take", lambda: taken.append(take()) or taken[-1])
    assert script("child child child echo a").output == Output("a\n")
    assert TOO_DEEP in script("child " * MAX_DEPTH + "echo a").output.stderr
    assert len(taken) == 2


@pytest.mark.parametrize(("text", "levels"), [("again", MAX_DEPTH), ("child again", MAX_DEPTH // 2)])
def test_scripts_that_start_each_other_are_bounded_across_workers(text, levels):
    depths = []

    def again(arguments, stdin):
        depths.append(CALLER.get().depth)
        return script(text, again=again).output

    assert TOO_DEEP in script(text, again=again).output.stderr
    assert (len(depths), depths[-1]) == (levels, MAX_DEPTH)


def test_an_error_in_a_child_shells_tool_is_raised_and_spoils_no_later_script():
    with pytest.raises(ZeroDivisionError):
        script("child sh -c broken", broken=lambda arguments, stdin: 1 / 0)
    assert script("child echo a").output == Output("a\n")


def test_copies_of_a_session_and_its_cluster_give_the_same_on_any_thread(shop):
    inside = "kubectl -n sock-shop exec -i deploy/orders -- sh -c"
    session = Session()
    session.run(f"echo a | tee f | {inside} 'sudo tee /tmp/g'", RawStep(shop.cluster))
    both = session, shop.cluster

    def play(copy):
        return copy[0].run(f"cat f | {inside} 'cat; sudo cat /tmp/g; echo $RANDOM'", RawStep(copy[1]))

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(play, [deepcopy(both), pickle.loads(pickle.dumps(both)), both])
    assert first.stdout.startswith("a\na\n")
    assert others == [first, first]


@pytest.mark.integration
def test_the_library_is_never_loaded_outside_a_worker():
    program = """if True:
        import sys
        from incident_env.episode.arguments import Arguments
        from incident_env.episode.episode import Episode
        episode = Episode(Arguments(task_id="sandbox", topology="sock-shop", interface="shell"), 1)
        command = "echo a | kubectl -n sock-shop exec -i deploy/orders -- sudo sed s/a/b/"
        step = episode.step({"action_type": "shell", "command": command})
        print(step.data["stdout"], "bashkit" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300) == "b\n False\n"


@pytest.mark.parametrize("words", [["env", "touch", "/f"], ["cat"]])
def test_files_are_kept_if_a_program_that_seems_only_to_read_writes_them(words):
    tools = {"cat": lambda arguments, stdin: CALLER.get().shell.start(["touch", "/f"], "")}
    ran = run_script(
        words, "", environment={}, files={}, tools=tools, now_unix_s=0, hostname="a", keep_files=True
    )
    assert ran.files == {"/f": ""}
