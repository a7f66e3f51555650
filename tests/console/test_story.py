import pytest

from incident_env.console.replay.story import story_of
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

FALSE_ALARM = {"action_type": "declare_rca", "target": "none"}


def test_the_story_of_the_guides_example(solved):
    story = story_of(solved, None)
    (cause,) = story["causes"]
    assert (cause["service"], cause["seat"], cause["changed_s"]) == ("auth-service", "process", None)
    assert cause["plan"] == [{"action_type": "restart_service", "target": "auth-service"}]
    assert story["prelude"][0]["at_s"] < cause["onset_s"] < 0
    unwell = ["auth-service" in dict(moment["health"]) for moment in story["prelude"]]
    assert (unwell[0], unwell[-1]) == (False, True)
    cpu = dict(
        zip(story["course"]["at_s"], dict(story["course"]["figures"]["cpu_pct"])["auth-service"], strict=True)
    )
    assert cpu[story["steps_at_s"][0]] == solved.steps[0].data["cpu_pct"]


@pytest.mark.parametrize("task_id", ["medium", "kafka", "cicd", "postmortem"])
def test_the_plan_that_a_story_tells_mends_the_system(task_id, record_actions):
    for seed in range(5):
        record = record_actions([FALSE_ALARM], task_id=task_id, seed=seed)
        story = story_of(record, None)
        causes = {cause.service for cause in record.result.causes}
        assert {cause["service"] for cause in story["causes"]} == causes
        assert bool(story["passed"]) == (not causes)
        assert causes.isdisjoint(story["decoys"])

        episode = Episode(Arguments(task_id=task_id), seed)
        for action in (action for cause in story["causes"] for action in cause["plan"]):
            assert "error" not in episode.step(action).data
        assert episode.step(FALSE_ALARM).result.recovered


@pytest.mark.parametrize(
    "other", [{"world_version": 0}, {"seed": 8}, {"withheld": True}, {"arguments": {"task_id": "gone"}}]
)
def test_a_record_that_does_not_play_the_same_has_no_story(solved, other):
    assert story_of(solved.model_copy(update=other), None) is None
