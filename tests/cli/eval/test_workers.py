"""`--workers`, on real processes. The runner's own tests have the finer points of a worker's death."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

TASK = "eval --task task_cpu_spike --json"

# The first worker to reach its tenth step is killed in mid-episode.
KILLED_ONCE = """
calls.append(1)
pathlib.Path(f"pid-{os.getpid()}").touch()
if len(calls) == 10 and os.path.exists("doomed"):
    try:
        os.remove("doomed")
        os.kill(os.getpid(), 9)
    except FileNotFoundError:
        pass
"""

HELD = """
calls.append(1)
if len(calls) == 9 and os.path.exists("hold"):
    print("held", os.getpid(), flush=True)
    time.sleep(600)
"""


def by_job(records):
    return sorted(records, key=lambda record: (record["seed"], record["trial"]))


@pytest.mark.integration
def test_workers_give_the_records_of_one_process_though_one_is_killed(cli, agent, recorded):
    Path("mine/suites").mkdir(parents=True)
    Path("mine/suites/mine.yaml").write_text("tasks: {task_cpu_spike: 30}\n")
    line = f"eval --suite mine --catalog mine --trials 2 --agent {agent(KILLED_ONCE)} --json"
    Path("doomed").touch()
    together = cli(f"{line} --workers 2 --out b")
    assert not Path(f"pid-{os.getpid()}").exists()
    assert len(list(Path().glob("pid-*"))) >= 2
    assert "a worker died (signal 9" in together.err

    alone = cli(f"{line} --out a").json
    assert together.json == alone | {"trajectories": "b/trajectories.jsonl", "workers_lost": 1}
    assert by_job(recorded("b")) == by_job(recorded("a"))


@pytest.mark.integration
@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_ends_the_workers_and_the_run_resumes_without_them(spawn, cli, agent, recorded):
    line = f"{TASK} --agent {agent(HELD)} --episodes 4"
    Path("hold").touch()
    process = spawn(f"{line} --workers 1", start_new_session=True)
    worker = next(int(said.split()[1]) for said in process.stderr if said.startswith("held"))
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    out, err = process.communicate(timeout=60)
    assert (process.returncode, json.loads(out)["stopped"]) == (130, "interrupted")
    assert "Traceback" not in err
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)

    Path("hold").unlink()
    assert cli(line).json["episodes"] == 4
    assert [record["seed"] for record in recorded()] == [0, 1, 2, 3]


@pytest.mark.integration
def test_a_worker_that_finds_an_edited_agent_stops_the_run(cli, agent, recorded):
    name = agent("open(__file__, 'a').write('# edited\\n'); os._exit(3)")
    assert cli(f"{TASK} --agent {name} --workers 1").refused("its agent, its catalogue or its version")
    assert not recorded()


def test_ray_without_the_extra_is_one_line(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    assert cli(f"{TASK} --ray auto").refused("pip install '.[ray]'")
    assert not Path("sft_data").exists()
