"""The rewards of the generated tasks, and those that users compose."""

import copy
import pickle
from itertools import pairwise

import gymnasium
import pytest
from pytest import approx

from incident_env import ChatEnv, GRPOAdapter, InputError, Reward
from incident_env.episode.trajectories import read_records
from incident_env.evaluation.replay import first_difference

ID = "incident_env:IncidentResponse-v0"
LOOKS = ("check_metrics order-service", "read_logs order-service")
ELSEWHERE = ("check_metrics auth-service", "read_logs auth-service")
REPAIR, RIGHT = "revert_config order-service", "declare_rca order-service memory_leak"
WRONG, HARM = "declare_rca auth-service memory_leak", "restart_service auth-service"


def action(line):
    return dict(zip(("action_type", "target", "fault_type"), line.split(), strict=False))


@pytest.fixture
def leak(task_on_shop):
    return task_on_shop("order-service", "memory_leak", "config")


@pytest.fixture
def paid(leak):
    def play(*lines, reward="shaped"):
        env = gymnasium.make(ID, reward=reward, **leak)
        env.reset(seed=0)
        return [env.step(action(line))[1] for line in lines]

    return play


def test_each_part_is_paid_when_it_happens(paid):
    step = -0.15 / 30
    assert paid(*LOOKS, REPAIR, RIGHT) == approx([0.05 + step, 0.05 + step, 0.1 + step, 1 + step])


def test_a_better_investigation_earns_more(paid):
    best_first = [
        (*LOOKS, REPAIR, RIGHT),
        (*LOOKS, "read_traces order-service", "list_changes order-service", REPAIR, RIGHT),
        (*LOOKS, HARM, REPAIR, RIGHT),
        (*LOOKS, RIGHT),
        (*LOOKS, "declare_rca order-service cpu_spike"),
        (*LOOKS, *ELSEWHERE, WRONG),
        (*ELSEWHERE, WRONG),
        (*ELSEWHERE, HARM, WRONG),
        (*ELSEWHERE, *[HARM] * 27, WRONG),
        (WRONG,),
        ("give_up",),
        (*ELSEWHERE, "declare_rca none"),
    ]
    returns = [sum(paid(*lines)) for lines in best_first]
    assert all(better > worse for better, worse in pairwise(returns)), returns


def test_nothing_pays_twice_or_for_a_look_that_found_nothing(paid):
    assert max(paid(*LOOKS, "wait", *LOOKS, "check_health order-service")[2:]) < 0
    assert max(paid("list_changes all", "check_lag all", "read_logs api-gateway", "nonsense")) < 0
    assert max(paid(REPAIR, *LOOKS, REPAIR)[1:]) < 0


def test_a_false_alarm_is_worth_declaring():
    env = gymnasium.make(ID, task_id="medium", reward="shaped")
    for seed in range(40):
        entry = env.reset(seed=seed)[1]["data"]["alerts"][0]["service"]
        steps = [env.step(action(line)) for line in (f"read_logs {entry}", f"check_health {entry}")]
        steps.append(env.step(action("declare_rca none")))
        earned, is_real = sum(step[1] for step in steps), steps[-1][4]["result"]["causes"]
        assert earned == approx(-0.63 if is_real else 0.97)
        if not is_real:
            return
    pytest.fail("there was no false alarm")


def test_weights_can_be_changed_and_functions_composed(paid):
    lines = (*LOOKS, HARM, REPAIR, RIGHT)
    assert paid(*lines, reward=Reward()) == paid(*lines)
    assert paid(*lines, reward=Reward(steps=0, harm=0)) == approx([0.05, 0.05, 0, 0.1, 0.7])
    assert paid(*lines, reward=lambda tally: tally.found - tally.wrong_remedies) == [0, 0, -1, 0, 1]


def test_every_text_form_pays_the_same_and_a_record_still_replays(leak, paid, tmp_path):
    reward, lines = Reward(harm=-1), (*LOOKS, HARM, REPAIR, RIGHT)
    chat = ChatEnv(mode="json", reward=reward, record=tmp_path / "chat.jsonl", **leak)
    chat.reset(seed=0)
    calls = ({"name": line.split()[0], "arguments": action(line)} for line in lines)
    earned = [chat.step({"role": "assistant", "tool_calls": [{"function": call}]})[1] for call in calls]
    assert earned == paid(*lines, reward=reward)
    assert first_difference(next(read_records(tmp_path / "chat.jsonl"))) is None

    for given, played in ((reward, lines), ("shaped", lines), ("shaped", LOOKS)):
        adapter = GRPOAdapter(leak["task_id"], given, catalog=leak["catalog"])
        rollout = adapter.environment_factory[leak["task_id"]]()
        rollout.reset(seed=0)
        for line in played:
            getattr(rollout, line.split()[0])(**action(line))
        stopping = -0.3 if played is LOOKS else 0
        assert rollout.get_reward() == approx(sum(paid(*played, reward=given)) + stopping, abs=1e-5)


@pytest.mark.parametrize("reward", ["shaped", Reward(evidence=1)])
def test_a_snapshot_remembers_what_has_been_paid(leak, reward):
    env = gymnasium.make(ID, reward=reward, **leak)
    env.reset(seed=0)
    env.step(action(LOOKS[0]))
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    assert len({each.step(action(LOOKS[1]))[1] for each in copies}) == 1


def test_a_reset_keeps_a_function_until_it_is_replaced():
    env, look = gymnasium.make(ID, reward=lambda tally: 7), action("read_logs auth-service")
    for options, reward in (({"max_steps": 3}, 7), ({"reward": "shaped"}, 0.1), ({"reward": lambda _: 2}, 2)):
        env.reset(seed=0, options=options)
        assert env.step(look)[1] == reward


def test_bad_rewards_are_named(paid):
    with pytest.raises(InputError, match="weight for steps"):
        Reward(steps=float("nan"))
    with pytest.raises(InputError, match=r"write Reward\(\)"):
        gymnasium.make(ID, reward=Reward)
    with pytest.raises(InputError, match="allows only reward='outcome'"):
        gymnasium.make(ID, task_id="easy", split="test", reward=Reward())
    with pytest.raises(InputError, match="finite number, and returned None"):
        paid("wait", reward=lambda tally: None)
