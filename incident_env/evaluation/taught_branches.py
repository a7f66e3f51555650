"""Branches of a teacher's own episode: it names a tempting mistake, and then plays on from it as best it can.

It has no hindsight, so any kind of decision can be judged in this way, a look too.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import islice

from incident_env.episode.agent import Observation
from incident_env.episode.episode import Episode
from incident_env.episode.records import Record
from incident_env.evaluation.branch_marks import marked
from incident_env.evaluation.teachers import Advice, Teacher
from incident_env.world.draws import key_of


def tempting_mistakes(record: Record, teacher: Teacher) -> list[list[Advice]] | None:
    """Those of each step. None if the teacher names none, or would not have played the record's actions."""
    mistakes = []
    for step, advice in zip(record.steps, teacher.follow(record), strict=True):
        if advice.action != step.played():
            return None
        mistakes.append(list(teacher.mistakes()))
    return mistakes if any(mistakes) else None


def taught_branches(
    record: Record, episode: Episode, mistakes: list[list[Advice]], tries: int, teacher: Callable[[], Teacher]
) -> Iterator[Record]:
    """`episode` is the record's incident before its first step. A branch must score lower, or take longer."""
    for step, tempting in zip(record.steps, mistakes, strict=True):
        drawn = sorted(tempting, key=lambda each: key_of("branch", record.seed, step.step, each.action))
        for mistake in drawn[:tries]:
            follower, fork = teacher(), deepcopy(episode)
            reasonings = [advice.reasoning for advice in islice(follower.follow(record), step.step)][:-1]
            reasonings += _play_on(fork, mistake, follower)
            assert fork.result
            if (fork.result.score, -fork.steps) < (record.final_score, -len(record.steps)):
                branch = fork.record(record.agent)
                for each, reasoning in zip(branch.steps, reasonings, strict=True):
                    each.reasoning = reasoning
                yield marked(branch, record, step.step)
        episode.step(step.played())


def _play_on(episode: Episode, advice: Advice, teacher: Teacher) -> Iterator[str]:
    """To the end, giving the reasoning of each step."""
    while True:
        shown = episode.step(advice.action)
        yield advice.reasoning
        if episode.done:
            return
        advice = teacher.advise(advice.action, Observation(shown.message, shown.data))
