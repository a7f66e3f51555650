"""Every fault type, on every seat and every kind of service that it allows."""

import pytest

from incident_env import InputError
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from tests.fixtures.worlds import REMEDY

SERVICE = {
    "service": "order-service",
    "database": "postgres-db",
    "cache": "redis-cache",
    "consumer": "mailer",
}
CASES = [
    (mechanism.name, kind, seat)
    for mechanism in open_catalog().mechanisms()
    for form in mechanism.forms
    for kind in form.kinds
    for seat in form.seats
]
SEEDS = range(6)
LEAK = {"service": "order-service", "fault_type": "memory_leak", "seat": "process"}


def case_id(case):
    return f"{case[0]}-{case[1]}-{case[2].name}"


every_case = pytest.mark.parametrize("case", CASES, ids=case_id)


def act(episode, action_type, target="", **more):
    return episode.step({"action_type": action_type, "target": target, **more})


def declare(episode, case):
    return act(episode, "declare_rca", SERVICE[case[1]], fault_type=case[0]).result


@pytest.fixture
def episodes(task_on_shop):
    def start(case):
        fault_type, kind, seat = case
        arguments = task_on_shop(SERVICE[kind], fault_type, seat.name)
        return [Episode(Arguments(**arguments), seed) for seed in SEEDS]

    return start


def test_there_are_25_and_most_have_several_seats():
    seats = {name: {seat for other, _, seat in CASES if other == name} for name, _, _ in CASES}
    assert len(seats) >= 25
    assert sum(len(each) > 1 for each in seats.values()) > len(seats) / 2
    assert set().union(*seats.values()) == set(Seat)


@every_case
def test_it_hurts_users_and_goes_on_if_nobody_acts(episodes, case):
    for episode in episodes(case):
        assert {alert["service"] for alert in episode.briefing.data["alerts"]} == {"api-gateway"}
        for _ in range(10):
            act(episode, "wait")
        result = declare(episode, case)
        assert (result.recovered, result.time_to_recover_s) == (False, None)


@every_case
def test_the_seats_own_remedy_scores_in_full(episodes, case):
    for episode in episodes(case):
        for action_type in ("check_metrics", "read_traces", REMEDY[case[2]], "wait"):
            assert "error" not in act(episode, action_type, SERVICE[case[1]]).data
        result = declare(episode, case)
        assert (result.score, result.success) == (1, True)


@pytest.mark.parametrize("case", [case for case in CASES if case[2] != Seat.PROCESS], ids=case_id)
def test_a_restart_wears_off_on_any_other_seat(episodes, case):
    for episode in episodes(case):
        act(episode, "restart_service", SERVICE[case[1]])
        assert not declare(episode, case).recovered


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"traffic": 20}, "topology 'classic' is overloaded"),
        ({"decoys": [{"fault_type": "slow_query", "among": ["postgres-db"]}]}, "a decoy hurts users"),
        ({"causes": [{**LEAK, "levers": {"exception": 7}}]}, "exception is a share"),
    ],
)
def test_a_task_that_nobody_could_win_is_refused(write_catalog, change, complaint):
    task = {
        "family": "classic",
        "difficulty": "easy",
        "max_steps": 10,
        "topology": "classic",
        "causes": [LEAK],
    }
    with pytest.raises(InputError, match=complaint):
        Episode(Arguments(task_id="mine", catalog=write_catalog({"tasks/mine.yaml": task | change})), 0)
