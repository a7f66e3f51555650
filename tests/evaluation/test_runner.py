"""What the runner makes of workers that die, with workers whose deaths are scripted."""

from contextlib import closing

import pytest

from incident_env.episode.arguments import Arguments
from incident_env.episode.records import Turn
from incident_env.episode.trajectories import read_records
from incident_env.evaluation.agents import find_agent
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.entries import Filing
from incident_env.evaluation.plan import Plan
from incident_env.evaluation.player import play
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runner import run_missing
from incident_env.evaluation.runs import Run
from incident_env.evaluation.workers.worker import Died, Paid, Played, Ready
from incident_env.evaluation.workers.worker_pool import Placement

DOLLAR = Turn(model="scripted", prompt_tokens=1, cost_usd=1.0)


class Mortal:
    """Spends a dollar on each job that it is sent, and dies with them all if one is deadly."""

    def __init__(self, assignment, tell, deadly):
        self._run, self._tell, self._deadly = assignment.run, tell, deadly

    def start(self):
        self._tell(Ready())

    def send(self, jobs):
        for job in jobs:
            self._tell(Paid(job, [DOLLAR]))
        if any(map(self._deadly, jobs)):
            self._tell(Died("scripted"))
            return
        for job in jobs:
            self._tell(Played(job, Filing.of(play(self._run, job), self._run, Prices()), took_s=60))

    def stop(self):
        pass


class Stillborn(Mortal):
    def start(self):
        self._tell(Died("no such module"))


@pytest.fixture(scope="module")
def run():
    return Run.of(find_agent("runbook"), Arguments())


@pytest.fixture
def store(tmp_path, run):
    with closing(
        RunStore(tmp_path / "t.jsonl", run, Plan.of_task("task_cpu_spike", 8, 0), Prices())
    ) as opened:
        yield opened


def site(deadly, kind=Mortal, workers=2):
    return Placement(lambda assignment, tell: kind(assignment, tell, deadly), workers)


def seeds(store):
    return sorted(record.seed for record in read_records(store.path))


def test_a_dead_workers_jobs_are_played_once_more_and_its_spending_counts(run, store):
    lives = iter([True])
    troubles = run_missing(run, store, site(lambda _: next(lives, False)), concurrency=3)
    assert (seeds(store), troubles.workers_lost, troubles.stopped) == (list(range(8)), 1, None)
    assert store.spending.total_usd == 3


def test_an_episode_that_kills_every_worker_is_named_and_takes_no_other_with_it(run, store):
    troubles = run_missing(run, store, site(lambda job: job.seed == 5, workers=1), concurrency=4)
    assert (seeds(store), troubles.stopped) == ([0, 1, 2, 3, 4, 6, 7], "failures")
    assert troubles.last_cause == "3 workers died playing task_cpu_spike seed 5 (scripted)"


def test_workers_that_never_start_stop_the_run(run, store):
    troubles = run_missing(run, store, site(None, Stillborn))
    assert (troubles.workers_lost, troubles.stopped) == (4, "failures")
    assert "no such module" in troubles.last_cause
