"""A look as numbers says what the same look says as text, and no more."""

import gymnasium
import numpy as np
import pytest
from pytest import approx

from incident_env.catalog.conditions import CONDITIONS
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.telemetry.sampler import route_through
from incident_env.telemetry.vitals import vitals
from incident_env.views.arrays.features import LOGGED
from tests.fixtures.worlds import logged

pytestmark = pytest.mark.integration  # for the minute that its kernels take to compile

INCIDENTS = {"easy": 30, "hard": 4, "kafka": 4, "cicd": 2}


def ratio(now, usual, within=0.02):
    return approx(np.log2((now + 1e-3) / (usual + 1e-3)) / 4, rel=0.1, abs=within)


class Look:
    """One look in both forms, as the first step of an episode."""

    def __init__(self, env, episode, seen, data):
        self.data, self.scene = data, episode.scene
        self.components = self.scene.system.components
        self.component = self.components[data["service"]]
        self._names, self._seen = env.feature_names, seen
        self.row = self.row_of(data["service"])

    def row_of(self, name):
        return dict(
            zip(self._names["services"], self._seen["services"][self.components[name].index], strict=True)
        )

    def edge(self, caller, callee):
        numbers = self._seen["calls"][self.components[caller].index, self.components[callee].index]
        return dict(zip(self._names["calls"], numbers, strict=True))


def looks(action_type):
    """At every service of some incidents."""
    for task_id, incidents in INCIDENTS.items():
        env = gymnasium.make("incident_env:IncidentResponseArray-v0", task_id=task_id).unwrapped
        for seed in range(incidents):
            _, info = env.reset(seed=seed)
            for index, name in enumerate(info["services"]):
                number = env.action_labels.index((action_type, index, ""))
                if info["action_mask"][number]:
                    env.reset(seed=seed)
                    episode = Episode(Arguments(task_id=task_id), seed)
                    data = episode.step({"action_type": action_type, "target": name}).data
                    yield Look(env, episode, env.step(number)[0], data)


def test_metrics():
    for look in looks("check_metrics"):
        row, now, usual = look.row, look.data, look.data["usual"]
        assert (
            row["rate_ratio"] == ratio(now["request_rate"], usual["request_rate"]) or not now["request_rate"]
        )
        assert (row["error_rate"], row["cpu"]) == approx((now["error_rate"], now["cpu_pct"] / 100))
        assert row["heap_up"] == approx((now.get("heap_pct", 0) - usual.get("heap_pct", 0)) / 50)
        assert row["threads"] == approx(now.get("threads_active", 0) / now.get("threads_max", 1))
        assert row["connections"] == approx(now.get("active_connections", 0) / now.get("max_connections", 1))
        for feature, panel in [
            ("throttled", "throttled_rate"),
            ("tls_errors", "tls_error_rate"),
            ("clock_off", "clock_offset_s"),
            ("disk", "disk_pct"),
            ("lock_wait", "lock_wait_ms"),
        ]:
            assert bool(row[feature]) == bool(now.get(panel)), feature
        shown = {call["service"]: call["error_rate"] for call in now["calls"]}
        for name in look.components:
            assert look.edge(now["service"], name)["error_rate"] == approx(shown.get(name, 0), abs=1e-3)


def test_health():
    for look in looks("check_health"):
        assert ("healthy", "degraded", "down")[int(2 * look.row["status"])] == look.data["status"]
        assert look.row["ready"] == approx(look.data["ready"] / look.data["replicas"])


def test_changes():
    for look in looks("list_changes"):
        ages_s = {change["kind"]: change["age_s"] for change in look.data["changes"]}
        for kind in ("release", "config"):
            assert look.row[kind] == approx(3600 / (3600 + ages_s.get(kind, np.inf)), abs=1e-3)


def test_logs():
    flagged = set()
    for look in looks("read_logs"):
        scene, component = look.scene, look.component
        records = logged(scene, component, scene.tick - 240, scene.tick)  # Chronic lines are minutes apart.
        told = {CONDITIONS[each] for each in records["condition"].tolist()}
        bits = {condition for place, condition in enumerate(LOGGED) if look.row[f"logged_{place}"]}
        assert bits <= (set() if look.data.get("uncollected") else told)
        flagged |= bits
    assert len(flagged) > 10


def test_traces_show_the_way_to_the_service_and_what_that_calls():
    hidden = 0
    for look in looks("read_traces"):
        wanted = route_through(look.scene.system, look.component)
        visible = {each.component.name for each in look.scene.system.endpoints if wanted[each.index]}
        visible |= {
            link.callee.component.name for link in look.scene.system.links if wanted[link.caller.index]
        }
        for name in look.components.keys() - visible:
            hidden += 1
            assert not any(value for feature, value in look.row_of(name).items() if "span" in feature)
    assert hidden > 100


def test_clients():
    large = 0
    for look in looks("list_clients"):
        for client in look.data["clients"]:
            edge = look.edge(client["service"], look.data["service"])
            size = "egress_kb" if "egress_kb" in client else "request_kb"
            assert edge["size_ratio"] == ratio(client[size], client["usual"][size], within=0.08)
            assert edge["holds"] == bool(client.get("idle_connections") or client.get("blocked_sessions"))
            large += edge["size_ratio"] > 0.5
    assert large > 3


def test_queries():
    holding = 0
    for look in looks("run_db_query"):
        for client in look.data.get("clients", []):
            holds = look.edge(client["service"], look.data["service"])["holds"]
            usual = vitals(look.scene, look.components[client["service"]], 0).pool_leaked
            assert holds == bool(client["idle_in_transaction"] > usual or client.get("blocking"))
            holding += holds
    assert holding > 2
