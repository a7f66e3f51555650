import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import append_lines, line_of, read_records


@pytest.mark.parametrize("prompt", ["plain\n", "na\u00efve \u2028", "a lone \ud800"])
def test_any_text_is_written_in_ascii_and_read_back(tmp_path, prompt):
    episode = Episode(Arguments(max_steps=1), seed=0)
    episode.step({})
    record = episode.record("a").model_copy(update={"system_prompt": prompt})
    path = tmp_path / "t.jsonl"
    append_lines(path, [line_of(record)] * 2)
    assert path.read_bytes().isascii()
    assert list(read_records(path)) == [record] * 2
