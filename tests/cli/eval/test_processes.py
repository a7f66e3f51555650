"""What only a real process can show: its descriptors, its signals and its locks."""

import json
import signal
from pathlib import Path

import pytest

TASK = "eval --task task_cpu_spike --json"

# Announces that it has reached its third episode, and stays there while the file `hold` exists.
HELD = """
calls.append(1)
if len(calls) == 9 and os.path.exists("hold"):
    print("held", flush=True)
    while os.path.exists("hold"):
        time.sleep(0.01)
"""


def wait_for(process, words):
    assert any(words in line for line in process.stderr), f"it ended without saying {words!r}"


def test_json_stands_alone_however_an_agent_prints(spawn, agent):
    name = agent("print('one'); os.write(1, b'two'); __import__('atexit').register(print, 'three')")
    with Path(name.replace(":Agent", ".py")).open("a") as source:
        source.write("print('four')\n")
    out, err = spawn(f"{TASK} --agent {name} --episodes 1").communicate()
    assert json.loads(out)["mean_score"] == 1
    assert all(word in err for word in ("one", "two", "three", "four"))


@pytest.mark.integration
@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_does_not_wait_for_the_agent_and_the_run_resumes(spawn, cli, agent, recorded):
    line = f"{TASK} --agent {agent(HELD)} --episodes 4"
    Path("hold").touch()
    process = spawn(line)
    wait_for(process, "held")
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["finished"], json.loads(out)["episodes"]) == (130, False, 2)
    assert "Traceback" not in err

    Path("hold").unlink()
    assert cli(line).json["episodes"] == 4
    assert [record["seed"] for record in recorded()] == [0, 1, 2, 3]


@pytest.mark.integration
@pytest.mark.parametrize(("first_seed", "seeds"), [(0, range(4)), (3, range(7))])
def test_two_commands_at_once_play_each_shared_episode_once(spawn, cli, agent, recorded, first_seed, seeds):
    name = agent(HELD)
    Path("hold").touch()
    first = spawn(f"{TASK} --agent {name} --episodes 4")
    wait_for(first, "held")
    second = spawn(f"{TASK} --agent {name} --episodes 4 --seed {first_seed}")
    wait_for(second, "waiting")
    assert cli(f"{TASK} --agent {name} --episodes 1 --seed 100").code == 0  # other seeds need not wait

    Path("hold").unlink()
    assert [json.loads(process.communicate()[0])["episodes"] for process in (first, second)] == [4, 4]
    assert (first.returncode, second.returncode) == (0, 0)
    assert sorted(record["seed"] for record in recorded()) == [*seeds, 100]
