from pathlib import Path

from incident_env.catalog.loader import open_catalog
from incident_env.console.replay.episodes import view_of
from incident_env.console.replay.story import story_of
from incident_env.episode.trajectories import read_records

SAMPLE = Path(__file__).parents[1] / "episode" / "format_1_raw.jsonl"


def test_a_raw_record_is_shown_from_what_it_holds():
    (record,) = read_records(SAMPLE)
    view = view_of(record, open_catalog())
    assert (view["raw"], story_of(record, None)) == (True, None)
    assert view["summaries"] == [open_catalog().cluster_fault("scaled_to_zero").summary]
    assert record.result.causes[0].service in view["services"]
