"""Ending the recovery run early must change no verdict."""

import copy

import pytest

from benchmarks import duds
from incident_env.engine.jit import entry_point
from incident_env.episode.arguments import Arguments
from incident_env.incidents.answer import plan_of
from incident_env.rules.moves import Move, Verb
from incident_env.rules.recovery import LAST_TICK, recovers
from tests.fixtures.worlds import make


@entry_point
def _recovers(world, truth, least_ticks):
    return recovers(world, truth, least_ticks, not least_ticks)


@pytest.mark.integration
@pytest.mark.parametrize("task_id", ["task_expert", "easy", "medium", "kafka"])
def test_the_short_run_and_the_whole_window_agree(task_id):
    verdicts = []
    for seed in range(80):
        simulation, truth, causes, *_ = duds.incident_of(Arguments(task_id=task_id), seed)
        stray = Move(Verb.CHANGE.value, seed % len(simulation.scene.system.components), seed % 8)
        moves = [move for cause in causes for move in plan_of(cause)][: seed % 5] + [stray] * (seed % 2)
        for move in moves:
            make(simulation, move)
        verdicts.append(
            [_recovers(copy.deepcopy(simulation.world), truth, least) for least in (0, LAST_TICK)]
        )
    assert sum(short != whole for short, whole in verdicts) == 0
    assert {short for short, _ in verdicts} == {True, False}
