"""The runbook agent as a teacher: its reasoning, and how it goes on from what somebody else has played."""

import random
from statistics import fmean

import pytest

from incident_agents.runbook import RunbookAgent
from incident_env import InputError, Observation
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.evaluation.export.grounding import unseen

TASKS = ["easy", "medium", "hard", "expert", "kafka", "cicd", "postmortem", "task_expert"]


def play(arguments, seed=0, instead=lambda episode, teacher: None):
    """Each reasoning, tempting or not, is held to what had been shown. Returns the teacher's own."""
    episode, teacher, seen = Episode(Arguments(**arguments), seed), RunbookAgent(), ""
    shown = episode.briefing
    while not episode.done:
        seen += f"\n{shown.message}"
        action = teacher.act(Observation(shown.message, shown.data))
        for reasoning in (teacher.turns[-1].reasoning, *(why for _, why in teacher.mistakes())):
            assert not unseen(reasoning, seen), reasoning
        if (other := instead(episode, teacher)) is not None:
            teacher.override(action := other)
        shown = episode.step(action)
    return episode.result, [turn.reasoning for turn in teacher.turns]


def lines(*played):
    """In place of the first steps. None leaves a step to the teacher."""

    def instead(episode, _):
        line = played[episode.steps] if episode.steps < len(played) else None
        return line and dict(zip(("action_type", "target", "replicas"), line.split(), strict=False))

    return instead


@pytest.fixture
def leak(task_on_shop):
    return task_on_shop("order-service", "memory_leak", "config")


def test_its_steps_quote_weigh_and_explain(leak):
    result, (page, follow, suspect, *_, declaration) = play(leak)
    assert result.score == 1
    assert all(words in page for words in ("paged because api-gateway has `", "anywhere behind it"))
    assert all(words in follow for words in ("(usually ", "If the figures of order-service are bad too"))
    assert all(
        words in suspect for words in ("heap_pct ", "point to memory_leak", "a config change or neither")
    )
    told = (
        "memory is allocated and never freed",
        "heap_pct ",
        "from order-service to api-gateway",
        "revert_config",
    )
    assert all(words in declaration for words in told)


def test_a_declaration_does_not_say_that_users_are_well_when_they_are_not(leak):
    result, reasonings = play(leak | {"max_steps": 4})
    assert (result.found, result.recovered) == (1, False)
    assert "It has had no remedy. Still, api-gateway has `" in reasonings[-1]


def test_out_of_steps_it_does_not_call_a_real_incident_a_false_alarm(leak):
    assert "The trouble is real" in play(leak | {"max_steps": 2})[1][-1]


@pytest.mark.parametrize(
    ("played", "noticed"),
    [
        (["read_logs auth-service", "dance", "list_changes all", "wait"], "no valid action"),
        (["shed_load api-gateway"], "so I restore it"),
        (["scale_service auth-service 0"], "usual pods back"),
        ([None, None, None, "restart_service order-service"], "revert_config"),
        ([None, "revert_config order-service"], "The alerts ended after revert_config on order-service"),
    ],
)
def test_it_recovers_from_what_another_has_played(leak, played, noticed):
    result, reasonings = play(leak, instead=lines(*played))
    assert result.recovered
    assert result.found >= (0.5 if "ended after" in noticed else 1)
    assert noticed in " ".join(reasonings)


def test_it_does_not_repeat_a_look_that_another_has_taken(leak):
    _, own = play(leak)
    _, helped = play(leak, instead=lines("check_metrics order-service"))
    assert len(helped) == len(own)


def test_a_wrong_override_is_named():
    with pytest.raises(InputError, match="override follows act"):
        RunbookAgent().override({})


def at_random(share, luck):
    def instead(episode, _):
        briefing = episode.briefing.data
        names = luck.choice(briefing["action_types"][:-1]), luck.choice([*briefing["services"], "all"])
        return dict(zip(("action_type", "target"), names, strict=True)) if share(episode.steps) else None

    return instead


@pytest.mark.parametrize("task_id", TASKS)
def test_it_states_nothing_unseen_whoever_plays(task_id):
    luck = random.Random(task_id)
    play({"task_id": task_id})
    play({"task_id": task_id}, 1, at_random(lambda _: luck.random() < 0.5, luck))


@pytest.mark.integration
def test_it_finds_and_mends_most_causes_after_one_random_action():
    luck = random.Random(0)
    results = [
        play({"task_id": task_id, "salt": "pepper"}, seed, at_random((seed % 6).__eq__, luck))[0]
        for task_id in TASKS
        for seed in range(30)
    ]
    assert fmean(result.found == 1 and result.recovered for result in results) > 0.85
