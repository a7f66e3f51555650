import json

import pytest

from incident_env.console.indexed_file import IndexedFile
from incident_env.console.json_values import to_json
from incident_env.episode.trajectories import line_of
from incident_env.errors import InputError


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trajectories.jsonl"


@pytest.fixture
def indexed(path):
    return IndexedFile(path, is_private=lambda record: False)


@pytest.fixture
def line(solved):
    return lambda seed, **fields: line_of(solved.model_copy(update={"seed": seed, **fields}))


def seeds(indexed):
    return [row["seed"] for row in indexed.index.rows]


def test_a_growing_file_is_read_once_and_half_a_line_waits(path, indexed, line):
    assert indexed.read_on(1)["share_read"] == 1  # there is no file yet
    path.write_bytes(line(1) + line(2**64 - 1)[:500])
    before = indexed.read_on(1)
    assert (seeds(indexed), before["damaged_lines"]) == (["1"], 0)

    path.write_bytes(line(1) + line(2**64 - 1))
    assert indexed.read_on(1)["edition"] == before["edition"]
    assert seeds(indexed) == ["1", str(2**64 - 1)]
    assert indexed.record(1).seed == 2**64 - 1


def test_reading_stops_when_its_time_is_up(path, indexed, line):
    path.write_bytes(b"".join(map(line, range(4))))
    shares = [round(indexed.read_on(-1)["share_read"], 2) for _ in range(3)]
    assert (shares, len(seeds(indexed))) == ([0.25, 0.5, 0.75], 3)


def test_a_file_as_people_save_it_and_with_damage(path, indexed, line):
    mark = b"\xef\xbb\xbf"
    saved = [
        mark + line(1).replace(b"\n", b"\r\n"),
        b"\r\n",
        b"oops\n",
        line(2, final_score=7),
        mark + line(3)[:-1],
    ]
    path.write_bytes(b"".join(saved))
    read = indexed.read_on(1)
    assert (seeds(indexed), read["damaged_lines"]) == (["1", "3"], 2)
    assert "line 3: not valid JSON" in read["first_damage"]
    assert indexed.record(1).seed == 3


def test_old_macintosh_line_ends_are_not_taken_for_a_record_in_the_writing(path, indexed, line):
    path.write_bytes((line(1) + line(2)).replace(b"\n", b"\r"))
    assert "one whole record on each line" in indexed.read_on(1)["first_damage"]


def test_a_file_that_was_replaced_is_not_mistaken_for_the_old(path, indexed, line):
    path.write_bytes(line(1))
    before = indexed.read_on(1)
    path.write_bytes(line(22) + line(3))
    with pytest.raises(InputError, match="replaced"):
        indexed.record(0)
    assert indexed.read_on(1)["edition"] != before["edition"]
    assert seeds(indexed) == ["22", "3"]


def test_what_json_cannot_hold_reaches_a_browser():
    assert json.loads(to_json(["\ud800", float("nan"), 2**70])) == ["\ud800", None, 2**70]
