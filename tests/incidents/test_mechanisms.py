"""Every fault type, in every form and on every seat, wherever a generated task would put it."""

from functools import cache

import pytest

from benchmarks import duds
from incident_env import InputError
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.incidents.answer import move_of
from tests.fixtures.worlds import make

CATALOG = open_catalog()
TASK_OF = {
    name: task
    for task in ("postmortem", "cicd", "kafka", "medium")
    for name in CATALOG.task(task).recipe.faults
}
CASES = [
    (name, index, seat)
    for name in TASK_OF
    for index, form in enumerate(CATALOG.mechanism(name).forms)
    for seat in form.seats
]
OUTAGES = [name for name, task in TASK_OF.items() if task == "postmortem"]
LEAK = {"service": "order-service", "fault_type": "memory_leak", "seat": "process"}


def cases(which=lambda case: True):
    return pytest.mark.parametrize(
        "case", [*filter(which, CASES)], ids=lambda case: f"{case[0]}-{case[1]}-{case[2].name}"
    )


@cache
def examples(case):
    """Two incidents of it, each with its arguments and its seed."""
    name, index, seat = case
    arguments, form = (
        Arguments(task_id=TASK_OF[name], split="test", faults=(name,)),
        CATALOG.mechanism(name).forms[index],
    )
    found = []
    for seed in range(400):
        incident = duds.incident_of(arguments, seed)
        if incident.causes[0].shape.form is form and incident.causes[0].seat == seat:
            found.append((arguments, seed, incident))
        if len(found) == 2:
            return found
    pytest.fail("no task ever draws it")


def ending(arguments, seed, incident, *actions):
    episode = Episode(arguments, seed)
    for action_type in actions:
        episode.step({"action_type": action_type, "target": incident.causes[0].service.name})
    return episode.step(duds.declaration(incident)).result


def test_each_family_has_its_mechanisms_and_most_have_several_seats():
    counts = {task: len(CATALOG.task(task).recipe.faults) for task in set(TASK_OF.values())}
    assert counts == {"medium": 32, "kafka": 10, "cicd": 10, "postmortem": 10}
    seats = {name: {seat for other, _, seat in CASES if other == name} for name in TASK_OF}
    assert sum(len(each) > 1 for each in seats.values()) > len(seats) / 2
    assert set().union(*seats.values()) == set(Seat)


@cases()
def test_it_hurts_users_until_its_plan_is_followed(case):
    for arguments, seed, _ in examples(case):
        assert not list(duds.flaws(arguments, seed))


@cases(lambda case: case[2] not in (Seat.PROCESS, Seat.STATE))
def test_a_restart_wears_off_on_any_other_seat_unless_it_moves_a_pod_off_its_node(case):
    moves = CATALOG.mechanism(case[0]).forms[case[1]].pods == "one"
    for example in examples(case):
        assert ending(*example, "restart_service").recovered == moves


@cases()
def test_neither_shedding_nor_scaling_to_zero_is_recovery(case):
    for arguments, seed, incident in examples(case):
        for name in {incident.causes[0].service.name, incident.causes[0].host.name}:
            for action in ({"action_type": "scale_service", "replicas": 0}, {"action_type": "shed_load"}):
                episode = Episode(arguments, seed)
                for _ in range(5):
                    episode.step(action | {"target": name})
                assert not episode.step(duds.declaration(incident)).result.recovered


@pytest.mark.parametrize(
    "name",
    ["poison_message", "compromised_runner", "workflow_injection", "canary_misconfiguration"],
)
def test_a_thousand_pods_do_not_drown_a_fault(name):
    for arguments, seed, incident in examples(next(case for case in CASES if case[0] == name)):
        episode = Episode(arguments, seed)
        scaled = episode.step(
            {"action_type": "scale_service", "target": incident.causes[0].host.name, "replicas": 1000}
        )
        assert scaled.data["replicas"] == scaled.data["quota"]
        assert not episode.step(duds.declaration(incident)).result.recovered


@pytest.mark.parametrize("name", [name for name in OUTAGES if CATALOG.mechanism(name).forms[0].tempting])
def test_the_obvious_action_makes_an_outage_worse(name):
    def failures(seed, tempted):
        incident = duds.incident_of(Arguments(task_id="postmortem", faults=(name,)), seed)
        simulation, (cause,) = incident.simulation, incident.causes
        failed = array(simulation.world.clock)["failures"]
        before, until = failed.item(), incident.scene.tick + 12
        if tempted:
            make(simulation, move_of(cause.shape.form.tempting, cause))
        simulation.advance(until - incident.scene.tick)
        return failed.item() - before

    assert all(failures(seed, True) > 1.1 * failures(seed, False) for seed in range(4))


def test_eight_outages_have_such_an_action():
    assert sum(bool(CATALOG.mechanism(name).forms[0].tempting) for name in OUTAGES) >= 8


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"traffic": 20}, "topology 'classic' is overloaded"),
        ({"decoys": [{"fault_type": "slow_query", "among": ["postgres-db"]}]}, "a decoy hurts users"),
        ({"causes": [{**LEAK, "levers": {"exception": 7}}]}, "exception is a share"),
        ({"causes": [{**LEAK, "levers": {"call_volume": 1e9}}]}, "call_volume may be at most 100"),
        ({"causes": [{**LEAK, "fault_type": "write_flood", "seat": "config"}]}, "needs a peer"),
        ({"causes": [{**LEAK, "peer": "postgres-db"}]}, "cannot strike a service whose peer is a database"),
        (
            {"causes": [{**LEAK, "fault_type": "heavy_requests", "seat": "config", "peer": "auth-service"}]},
            "auth-service is no callee of order-service",
        ),
    ],
)
def test_a_task_that_nobody_could_win_is_refused(write_catalog, change, complaint):
    task = {
        "family": "services",
        "difficulty": "easy",
        "max_steps": 10,
        "topology": "classic",
        "causes": [LEAK],
    }
    with pytest.raises(InputError, match=complaint):
        Episode(Arguments(task_id="mine", catalog=write_catalog({"tasks/mine.yaml": task | change})), 0)
