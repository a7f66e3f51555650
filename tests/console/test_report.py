import base64
import gzip
import json
import re
from pathlib import Path

import pytest

from incident_env.cli import main
from incident_env.console.pages import joined_modules, static_files
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import line_of

HOSTILE = "</script><!--<script>alert(1)</script>\ud800"


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(records, *flags):
        Path("t.jsonl").write_bytes(b"".join(map(line_of, records)))
        assert main(["report", "t.jsonl", "./t.jsonl", *flags]) == 0
        return Path("report.html").read_text(encoding="utf-8")

    return write


def episodes_in(page):
    bundles = re.findall(r'class="bundle">([^<]*)<', page)
    return [
        json.loads(line) for each in bundles for line in gzip.decompress(base64.b64decode(each)).split(b"\n")
    ]


def test_it_holds_every_episode_as_text_and_simulates_nothing(report, solved, monkeypatch, capsys):
    monkeypatch.delattr(Episode, "step")
    page = report(
        [solved.model_copy(update={"agent": HOSTILE, "seed": seed}) for seed in range(51)], "--json"
    )
    assert json.loads(capsys.readouterr().out)["episodes"] == 51
    assert [(each["seed"], each["agent"]) for each in episodes_in(page)] == [
        (str(n), HOSTILE) for n in range(51)
    ]
    assert page.count("<script") == page.count("</script") == 4  # two bundles, the contents and the code
    assert "<!--" not in page
    assert not re.search(r"<[^>]*\b(src|href)=\"(?!data:)", page)


def test_a_damaged_line_is_passed_over_and_a_copy_is_listed_once(report, solved, capsys):
    first, second = (line_of(solved.model_copy(update={"seed": seed})) for seed in (1, 2))
    impossible = line_of(solved.model_copy(update={"final_score": 7}))
    Path("copy.jsonl").write_bytes(first.replace(b"\n", b"\r\n") + second[:99] + b"\n" + impossible + second)
    page = report([solved.model_copy(update={"seed": 1})], "copy.jsonl", "--json")
    out, err = capsys.readouterr()
    assert [each["seed"] for each in episodes_in(page)] == ["1", "2"]
    assert json.loads(out).items() >= {"episodes": 2, "damaged_lines": 2}.items()
    assert "copy.jsonl, line 2: not valid JSON" in err


def test_salted_episodes_are_scored_but_not_shown_unless_asked_for(report, record_actions, solution):
    private = [record_actions(solution, split="test", salt="secret")]
    page = report(private)
    assert (episodes_in(page), '"cpu_spike"' in page, '"agent":"listed"' in page) == ([], False, True)
    assert len(episodes_in(report(private, "--include-private"))) == 1


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        (None, [], "No such file"),
        ("", [], "no records"),
        ("a,b\n", [], "line 1: not valid JSON"),
        ("", ["--out", "t.jsonl"], "left alone"),
        ("", ["--out", "."], "is a folder"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(report, content, flags, cause, capsys):
    Path("report.html").write_text("earlier")
    if content is not None:
        Path("t.jsonl").write_text(content)
    assert main(["report", "t.jsonl", *flags]) == 2
    assert cause in capsys.readouterr().err
    assert {path.name for path in Path().iterdir()} <= {"t.jsonl", "report.html"}
    assert Path("report.html").read_text() == "earlier"


def test_every_module_is_used_and_can_be_joined():
    joined = joined_modules("console.js") + joined_modules("report.js")
    assert not re.search(r"^(import|export) ", joined, re.MULTILINE)
    assert set(re.findall(r'^modules\["(.+?)"\]', joined, re.MULTILINE)) == {
        name for name in static_files() if name.endswith(".js")
    }
