import pytest

from incident_env.evaluation.claims import claimed
from incident_env.evaluation.plan import Plan

HELD = Plan.of_task("easy", episodes=10, first_seed=10)


class Waited(Exception):
    pass


def waits(folder, plan, run_id="run"):
    def on_wait():
        raise Waited

    try:
        with claimed(folder, run_id, plan, on_wait):
            return False
    except Waited:
        return True


@pytest.mark.parametrize(
    ("plan", "shares"),
    [
        (HELD, True),
        (Plan.of_task("easy", 10, 0), False),
        (Plan.of_task("easy", 11, 0), True),
        (Plan.of_task("easy", 1, 19).in_trials(3), True),
        (Plan.of_task("easy", 1_000_000, 0), True),
        (Plan.of_task("easy", 5, 20), False),
        (Plan.of_task("medium", 10, 10), False),
        (Plan.of_suite([("easy", 9), ("medium", 15), ("easy", 20)]), False),
        (Plan.of_suite([("easy", 9), ("medium", 15), ("easy", 10)]), True),
    ],
)
def test_a_command_waits_only_for_one_that_is_playing_its_incidents(tmp_path, plan, shares):
    with claimed(tmp_path, "run", HELD, on_wait=pytest.fail):
        assert waits(tmp_path, plan) == shares
        assert not waits(tmp_path, plan, run_id="another")
    assert not waits(tmp_path, plan)
