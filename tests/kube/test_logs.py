"""`kubectl logs` gives one container's own lines, for the window that was asked for."""

import json
from copy import deepcopy
from datetime import datetime
from itertools import pairwise

import pytest

from incident_env.backends.kubernetes.api import answer
from incident_env.backends.web import Request
from incident_env.kube.kubelet import logs
from incident_env.kube.visit import Visit
from incident_env.world.dates import timestamp


@pytest.fixture(scope="module")
def canary(desk):
    """The desk, the canary's name and those of the old pods."""
    here = desk("task_canary_poison", 0)
    pods = deepcopy(here).rows("get pods -l app=order-service --sort-by .metadata.creationTimestamp")
    *old, new = (row[0] for row in pods)
    return here, new, old


def read(here, words):
    """On a copy, so that every reading is of the same moment."""
    return deepcopy(here)(f"logs {words}").splitlines()


def ages_s(here, lines):
    now = here.scene.start_unix_s + here.scene.now_s
    return [now - datetime.fromisoformat(line.split()[0]).timestamp() for line in lines]


def test_old_pods_log_neither_the_start_nor_the_errors_of_the_canary(canary):
    here, new, old = canary
    release = deepcopy(here).get(f"pod {new}")["spec"]["containers"][0]["image"].rpartition(":")[2]
    first, *rest = read(here, f"{new} --since=1h")
    assert "start" in first
    assert release in first
    assert sum("[ERROR]" in line and release in line for line in rest) > 5
    others = [read(here, f"{pod} --since=1h") for pod in old]
    assert len(others) == 3
    assert not [line for lines in others for line in lines if release in line or "[ERROR]" in line]
    assert len({line for lines in others for line in lines}) == sum(map(len, others))


def test_since_gives_the_whole_window(canary):
    here, _, (pod, *_) = canary
    hour = read(here, f"{pod} --since=1h --timestamps")
    ages = ages_s(here, hour)
    assert ages == sorted(ages, reverse=True)
    assert 3540 < ages[0] <= 3600
    assert 0 <= ages[-1] < 60
    assert max(older - newer for older, newer in pairwise(ages)) < 60
    stamp = timestamp(here.scene, here.scene.now_s - 600)
    recent = [line for line, age in zip(hour, ages, strict=True) if age <= 600]
    assert read(here, f"{pod} --since-time={stamp} --timestamps") == recent
    assert read(here, f"{pod} --since=10m --timestamps") == recent


def test_the_onset_can_be_found_in_the_window(canary):
    here, new, _ = canary
    errors = [line for line in read(here, f"{new} --since=1h --timestamps") if "[ERROR]" in line]
    onset_s = here.simulation.world.faults[0]["start_s"]
    assert here.scene.now_s - ages_s(here, errors)[0] == pytest.approx(onset_s, abs=30)


def test_tail_gives_as_many_of_the_latest_lines_as_it_asks_for(canary):
    here, _, (pod, *_) = canary
    thousand = read(here, f"{pod} --tail=1000")
    assert len(thousand) == 1000
    assert thousand == read(here, f"{pod} --since=3h")[-1000:]
    assert read(here, f"{pod} --tail=1000 --since=1m") == read(here, f"{pod} --since=1m")
    plain = read(here, pod)
    assert plain == thousand[-len(plain) :]


def test_a_line_stays_as_it_was_when_it_is_read_later(canary):
    here, new, old = deepcopy(canary)
    before = read(here, f"{old[1]} --tail=300")
    here(f"delete pod {old[0]} {new}")
    assert "\n".join(before) in here(f"logs {old[1]} --tail=400")


def test_a_new_pod_has_none_of_the_lines_of_the_one_that_it_replaced(canary):
    here, new, old = deepcopy(canary)
    here(f"delete pod {old[0]}")
    (successor,) = here.pods("order-service").keys() - {new, *old}
    lines = read(here, f"{successor} --since=1h --timestamps")
    assert "start" in lines[0]
    assert ages_s(here, lines)[0] <= 90


def test_previous_gives_the_container_that_died(desk):
    here = desk("task_k8s_pod_crashloop", 0)
    while (
        "running"
        not in (status := deepcopy(here).get("pods -l app=notification-service")["items"][0]["status"])[
            "containerStatuses"
        ][0]["state"]
    ):
        here.let_pass(1)
    pod = min(deepcopy(here).pods("notification-service"))
    died = status["containerStatuses"][0]["lastState"]["terminated"]
    previous, present = (read(here, f"{pod} --timestamps {flag}") for flag in ("--previous", ""))
    assert [previous[0][:19], previous[-1][:19]] == [died["startedAt"][:19], died["finishedAt"][:19]]
    assert sum("FATAL" in line for line in previous) == 1
    assert present[0] > previous[-1]
    assert not any("FATAL" in line for line in present)
    assert "previous terminated container" in here.run("logs deploy/auth-service --previous").stderr


@pytest.mark.parametrize(("flag", "lines"), [("--tail=10", 10), ("--since=9999h", logs.KEPT_LINES)])
def test_little_more_is_drawn_than_is_given(canary, monkeypatch, flag, lines):
    here, _, (pod, *_) = canary
    drawn, worded = [], logs.worded
    monkeypatch.setattr(logs, "worded", lambda *given: drawn.append(len(given[2])) or worded(*given))
    assert len(read(here, f"{pod} {flag}")) == lines
    assert sum(drawn[:-1]) < lines
    assert drawn[-1] < 100


def test_the_api_gives_the_same_window(canary):
    here, _, (pod, *_) = canary

    def ask(query):
        return answer(Visit(here.cluster), Request("GET", f"/api/v1/namespaces/shop/pods/{pod}/log", query))

    assert ask("sinceSeconds=3600").body.splitlines() == read(here, f"{pod} --since=1h")
    assert len(ask("tailLines=1000&limitBytes=500").body) == 500
    for query in ("tailLines=-1", "sinceSeconds=nan", "sinceTime=noon", "sinceTime=2026-01-01T00:00:00"):
        assert json.loads(ask(query).body)["reason"] == "BadRequest"
