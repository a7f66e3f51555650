"""Records of an earlier `world_version` cannot be played again, and still load, report and export."""

import json
from pathlib import Path

import pytest

from incident_env.episode.trajectories import read_records

SAMPLE = Path(__file__).with_name("world_version_1.jsonl")  # never regenerate it: users have files like it
STORED = [json.loads(line) for line in SAMPLE.read_text().splitlines()]


def test_they_load_whole():
    for record, stored in zip(read_records(SAMPLE), STORED, strict=True):
        assert record.world_version == 1
        assert record.model_dump(mode="json", exclude_unset=True) == stored


def test_a_report_holds_their_steps(cli):
    assert cli(f"report {SAMPLE} --out report.html").code == 0
    page = Path("report.html").read_text()
    assert all(record["run_id"] in page for record in STORED)


@pytest.mark.parametrize("form", ["chat", "tools", "dpo"])
def test_they_export(cli, form):
    assert cli(f"export {SAMPLE} --format {form} --min-score 0.8 --out rows.jsonl --json").json["rows"] == 1
    (row,) = Path("rows.jsonl").read_text().splitlines()
    assert json.dumps(STORED[0]["briefing"])[1:-1] in row
    assert "alerts that are firing" not in row  # Its observations have none, so its manual promises none.


def test_replay_says_that_they_are_not_comparable(cli):
    assert cli(f"replay {SAMPLE}").code == 3
