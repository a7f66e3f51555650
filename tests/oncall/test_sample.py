"""The strong model's records load, and give the figures of the manual."""

import gzip
import re
from statistics import fmean

import pytest

from incident_env.episode.records import Record
from tests.fixtures.pages import ROOT


@pytest.fixture(scope="module")
def records():
    with gzip.open(ROOT / "examples/strong_model.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [Record.model_validate_json(each) for each in lines]


@pytest.mark.parametrize(
    ("row", "task_id", "hinted"),
    [
        ("`oncall`", "oncall", False),
        ("`oncall`, with `hint`", "oncall", True),
        ("`kubernetes`", "kubernetes", False),
    ],
)
def test_a_row_of_the_manual_is_what_the_records_give(records, row, task_id, hinted):
    own = [each.result for each in records if (each.task_id, "dials" in each.arguments) == (task_id, hinted)]
    figures = f"{len(own)} | {sum(each.success for each in own)} | {fmean(each.score for each in own):.2f}"
    assert re.search(
        rf"^\| {row} \| {re.escape(figures)} \|", (ROOT / "docs/oncall.md").read_text("utf-8"), re.M
    )
