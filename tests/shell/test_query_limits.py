"""All the queries of one command may cost only what one query may."""

import re

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

OUTCOME = '"status":"success"|the limit is [0-9,]+'
HEAVY_QUERIES = {
    "samples": ("query?query=max_over_time(vector(1)\\[3d:1s\\])", "10,000,000"),
    "points": ("query?query=vector(1)\\[3h:1s\\]", "250,000"),
    "listings": ("labels?", "10,000,000"),
}


@pytest.fixture
def outcomes():
    episode = Episode(Arguments(interface="shell"), seed=0)

    def step(path, addresses, calls):
        curl = f"curl -sw '\\n' $PROMETHEUS_URL/api/v1/'{path}&n=[1-{addresses}]' | cut -c-200"
        action = {"action_type": "shell", "command": "; ".join([curl] * calls)}
        return re.findall(OUTCOME, episode.step(action).message)

    return step


@pytest.mark.parametrize(("path", "limit"), HEAVY_QUERIES.values(), ids=HEAVY_QUERIES)
def test_a_command_with_32_addresses_is_cut_short_and_the_next_starts_afresh(outcomes, path, limit):
    first, *_, last = outcomes(path, addresses=8, calls=4)
    assert (first, last) == ('"status":"success"', f"the limit is {limit}")
    assert outcomes(path, addresses=1, calls=1) == [first]


def test_32_light_queries_are_all_answered(outcomes):
    assert outcomes("query?query=up", addresses=8, calls=4) == ['"status":"success"'] * 32
