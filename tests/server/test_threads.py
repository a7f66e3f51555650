"""Long work pauses for short work, and holds nothing that the short work needs."""

import threading
from itertools import count

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.pacing import PAUSE, give_way
from incident_env.server.episodes import threads

PATIENCE_S = 20
QUERY = {
    "action_type": "shell",
    "command": "curl -s $PROMETHEUS_URL/api/v1/query?query=container_cpu_usage_seconds_total",
}


class LongWork:
    def __init__(self):
        self.turns, self.stopping, self.goes_on = 0, False, threading.Event()

    def __call__(self):
        while not self.stopping:
            give_way()
            self.turns += 1
            self.goes_on.set()


@pytest.fixture
def beside_long_work(monkeypatch):
    monkeypatch.setattr(threads, "HEAD_START_S", 0.0)
    pool, long_work = threads.Threads(), LongWork()
    running = pool.submit(long_work)
    assert long_work.goes_on.wait(PATIENCE_S)
    yield pool, long_work
    long_work.stopping = True
    running.result(PATIENCE_S)


def test_long_work_stands_still_while_short_work_runs(beside_long_work, monkeypatch):
    monkeypatch.setattr(threads, "LONGEST_PAUSE_S", PATIENCE_S)
    pool, long_work = beside_long_work

    def turns_meanwhile():
        before = long_work.turns
        threading.Event().wait(0.05)
        return long_work.turns - before

    assert pool.submit(turns_meanwhile).result(PATIENCE_S) <= 1
    long_work.goes_on.clear()
    assert long_work.goes_on.wait(PATIENCE_S)


def test_long_work_goes_on_though_short_work_never_ends(beside_long_work):
    pool, long_work = beside_long_work

    def waits_for_the_long_work():
        for _ in range(3):
            long_work.goes_on.clear()
            assert long_work.goes_on.wait(PATIENCE_S)

    pool.submit(waits_for_the_long_work).result(PATIENCE_S)


def test_a_query_can_be_answered_at_each_pause_of_another():
    paused, other = (Episode(Arguments(interface="shell", max_steps=500), seed) for seed in range(2))
    answered = count()

    def pause():
        if other.steps < 30:
            meanwhile = threading.Thread(target=other.step, args=[QUERY], daemon=True)
            meanwhile.start()
            meanwhile.join(PATIENCE_S)
            assert not meanwhile.is_alive()
            next(answered)

    token = PAUSE.set(pause)
    try:
        assert '"result":[{' in paused.step(QUERY).message
    finally:
        PAUSE.reset(token)
    assert next(answered) > 5
