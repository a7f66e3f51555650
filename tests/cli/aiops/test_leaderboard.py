import json
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from incident_env.aiops import open_dataset, read_leaderboards
from incident_env.aiops.cutting import Cut
from incident_env.aiops.leaderboards.runs import Contest
from incident_env.aiops.plugins import registry

pytestmark = pytest.mark.usefixtures("workbench")

SAMPLE = Path(__file__).parents[1] / "aiops_format_1"


def counting(tmp_path, answer):
    """The body of a `detect` that leaves a mark for each case."""
    return f"open({str(tmp_path / 'marks')!r}, 'a').write('.')\nreturn {answer!r}"


def rows(ran):
    (board,) = ran.json["leaderboards"]
    return {row["algorithm"]: row for row in board["rows"]}


@pytest.mark.parametrize("command", ["", "leaderboard", "algorithms", "algorithms new", "algorithms remove"])
def test_help_has_an_example(cli, command):
    assert f"incident-env aiops {command}" in cli(f"aiops {command} --help").out.partition("Example")[2]


def test_without_the_extra_one_line_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    assert cli("aiops leaderboard").refused("pip install '.[aiops]'")


def test_new_add_list_and_remove(cli, shop):
    assert "algorithms add mine" in cli("aiops algorithms new mine --task Localization").out
    assert cli("aiops algorithms new mine").refused("mine exists")
    assert cli("aiops algorithms add mine").out == "Added mine, for localisation.\n"
    assert {"mine", "metric-pca"} <= {each["name"] for each in cli("aiops algorithms list --json").json}
    assert rows(cli(f"aiops leaderboard {shop} -a mine --json"))["mine"]["measures"]["avg@5"] == 1
    assert cli("aiops algorithms remove metric-pca").refused("built in")
    assert cli("aiops algorithms remove mine").code == 0
    assert "mine " not in cli("aiops algorithms").out
    assert Path("mine/algorithm.py").exists()


def test_bad_input_is_one_line(cli, shop, plugin):
    assert cli(f"aiops algorithms add {plugin('broken', 'return (')}").refused("SyntaxError")
    assert cli(f"aiops algorithms add {plugin('chance')}").refused("already an algorithm named 'chance'")
    assert cli("aiops algorithms add .").refused("no algorithm.py")
    assert cli("aiops algorithms add nowhere").refused("no such folder")
    assert cli("aiops leaderboard --html .").refused("is a directory")
    Path("truth.csv").write_text("kept")
    assert cli("aiops leaderboard --html truth.csv").refused("left alone")
    assert cli("aiops leaderboard").refused("name a dataset")
    assert cli("aiops leaderboard .").refused("holds no dataset")
    assert cli(f"aiops leaderboard {shop} --task detecton").refused("did you mean 'detection'")
    assert cli(f"aiops leaderboard {shop} --train-share 1").refused("train_share")
    assert cli(f"aiops leaderboard {shop} -a metric-pcb").refused("did you mean 'metric-pca'")


def test_a_later_algorithm_joins_and_only_an_edited_one_is_run_again(cli, shop, plugin, tmp_path):
    first = plugin("first", counting(tmp_path, ["web"]))
    assert list(rows(cli(f"aiops leaderboard {shop} -a {first} --json"))) == ["chance", "first"]
    moved = shutil.copytree(shop, "moved")
    second = plugin("second", "return ['web', 'cart']")
    ran = cli(f"aiops leaderboard {moved} -a {first} -a {second} --json")
    assert (list(rows(ran)), ran.err) == (
        ["second", "chance", "first"],
        "Ran 1 of 2; the rest were stored.\n",
    )
    assert Path("marks").read_text() == ".."
    plugin("first", counting(tmp_path, ["cart", "web"]))
    assert rows(cli(f"aiops leaderboard {shop} -a {first} --json"))["first"]["measures"]["accuracy@2"] == 1
    assert list(rows(cli(f"aiops leaderboard {shop} -a {second} --delay 60 --json"))) == ["second", "chance"]


def test_a_crash_is_shown_as_text_and_loses_no_other_result(cli, shop, plugin):
    bad = plugin("bad", r"raise ValueError('<script>[bold]\x1b[2J')", more="name = '<img src=x>[red]'")
    ran = cli(f"aiops leaderboard {shop} -a {bad} -a {plugin('good')} --by-type --html page.html")
    assert ran.code == 0
    assert "<img src=x>[red] failed on 2 of 2 cases: ValueError: <script>[bold]?[2J" in ran.out
    assert ran.out.count("good") == 3
    page = Path("page.html").read_text()
    assert all(text in page for text in ("&lt;img src=x&gt;", "&lt;script&gt;", "good", "memory_stress"))
    assert not any(text in page for text in ("<img", "<script", "http:", "https:"))


def test_runs_at_once_share_the_work(shop, plugin, tmp_path):
    (mine,) = registry.add(plugin("mine", counting(tmp_path, ["web"])))

    def enter(_):
        return Contest(Path("boards"), "localisation", open_dataset(shop), Cut(), []).enter(mine, 60)

    with ThreadPoolExecutor(3) as threads:
        assert sorted(threads.map(enter, range(3))) == [False, False, True]
    assert Path("marks").read_text() == ".."


def test_the_stored_format_is_still_read_and_a_damaged_file_is_left_out(cli):
    shutil.copytree(SAMPLE / "leaderboards", "leaderboards")
    (board,) = read_leaderboards()
    assert [(each.place, each.row.algorithm, each.measures["mar"]) for each in board.standings()] == [
        (1, "mine", 1),
        (None, "chance", 2),
    ]
    (path,) = Path("leaderboards").glob("*/result-*.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    ran = cli("aiops leaderboard --json")
    assert list(rows(ran)) == ["chance"]
    assert "not of format 1" in ran.err


def test_the_stored_list_of_algorithms_is_still_read(cli, monkeypatch):
    monkeypatch.setenv("INCIDENT_ENV_ALGORITHMS", str(SAMPLE / "algorithms"))
    assert "/srv/mine" in cli("aiops algorithms list").out


@pytest.mark.integration
def test_an_interrupted_run_keeps_what_it_finished(cli, shop, plugin, tmp_path, monkeypatch, interruptible):
    monkeypatch.setenv("INCIDENT_ENV_CACHE", str(tmp_path / "cache"))
    slow = plugin("slow", f"open({str(tmp_path / 'begun')!r}, 'w').close()\ntime.sleep(120)")
    words = f"-m incident_env aiops leaderboard {shop} -a {plugin('quick')} -a {slow}".split()
    with subprocess.Popen([sys.executable, *words]) as process:
        while process.poll() is None and not Path("begun").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert set(rows(cli("aiops leaderboard --json"))) == {"quick", "chance"}


def test_a_torn_line_is_told_and_fails_no_case(cli, shop, plugin, tmp_path):
    copy = shutil.copytree(shop, tmp_path / "copy")
    with (copy / "log/log.csv").open("a") as log:
        log.write('200,id,1711036805,,web-0,"saved"ed,twice"\n')
    ran = cli(f"aiops leaderboard {copy} -a {plugin('reader', 'case.logs; return case.services')} --json")
    assert f"warning: {copy}/log/log.csv:202: this line is not a whole row" in ran.err
    assert rows(ran)["reader"]["failed_cases"] == 0


def test_what_was_skipped_is_told_before_the_error_that_it_causes(cli, tmp_path):
    (folder := tmp_path / "outage").mkdir()
    (folder / "labels.csv").write_text("start,duration,service\n1711036800,60,web\n")
    (folder / "cpu.json").write_text('{"status": "error", "errorType": "timeout", "error": "too slow"}')
    warning, error = cli(f"aiops leaderboard {folder}").err.splitlines()
    assert warning.endswith("cpu.json: it is skipped, since the query failed: too slow")
    assert "it has no samples" in error
