"""A real client's requests as steps."""

import copy
import json
import pickle

import pytest

from incident_env import EpisodeOver, InputError
from incident_env.backends.web import Request
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.exchanges import MAX_REQUESTS, line_of, request_of
from incident_env.episode.trajectories import append_record
from incident_env.evaluation.export.training_file import Selection, export_records
from incident_env.evaluation.replay import first_difference

DECLARE = {"action_type": "declare_rca", "target": "auth-service"}


class Client:
    def __init__(self, **arguments):
        self.episode = Episode(Arguments(task_id="task_cpu_spike", interface="shell", **arguments), 0)
        self.namespace = self.episode._game.cluster.site.namespace

    def ask(self, session, path, method="GET", **more):
        request = Request(method, path.replace("NS", f"namespaces/{self.namespace}"), **more)
        return self.episode.request("kubernetes", request, session)

    def pods(self, session, service=""):
        items = json.loads(self.ask(session, "/api/v1/NS/pods").body)["items"]
        return [pod["metadata"]["name"] for pod in items if pod["metadata"]["name"].startswith(service)]

    def logs(self, session, service):
        return self.ask(session, f"/api/v1/NS/pods/{self.pods(session, service)[0]}/log")

    def restart(self, session):
        patch = {
            "spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}}
        }
        sent = {"body": json.dumps(patch), "content_type": "application/strategic-merge-patch+json"}
        return self.ask(session, "/apis/apps/v1/NS/deployments/auth-service", "PATCH", **sent)

    def query(self, text):
        return self.episode.request("prometheus", Request("GET", "/api/v1/query", f"query={text}"))


def test_a_session_is_one_step_and_discovery_is_none():
    client = Client()
    assert client.ask("a", "/apis").status == client.ask(None, "/version").status == 200
    assert client.episode.close_step() is None
    client.pods("b"), client.ask("c", "/api"), client.pods("b")
    assert client.episode.steps == 0
    client.pods("c")
    assert client.episode.steps == 1
    client.query("up"), client.query("up"), client.pods(None)
    assert client.episode.steps == 5


def test_an_investigation_is_scored_and_recorded_but_not_exported(tmp_path):
    client = Client()
    (
        client.pods("a"),
        client.logs("b", "auth-service"),
        client.query("worker_threads_active"),
        client.restart("c"),
    )
    client.episode.step(DECLARE)
    record = client.episode.record("kubectl")
    assert (record.final_score, [step.reward for step in record.steps[:4]]) == (1, [0.05, 0.10, 0.08, 0.30])
    assert record.steps[1].data["statuses"] == [200, 200]
    assert record.steps[3].judge_feedback == "Cleared the cause in auth-service, on good evidence."
    assert first_difference(record) is None
    append_record(tmp_path / "played.jsonl", record)
    for format in ("chat", "tools", "dpo"):
        counts = export_records([tmp_path / "played.jsonl"], tmp_path / "rows.jsonl", format, Selection())
        assert (counts.left_out, counts.rows) == ({"real_client": 1}, {})


def test_the_pods_that_were_listed_to_find_a_log_are_no_look():
    client = Client()
    client.logs("a", "auth-service"), client.restart("b")
    assert client.episode.step(DECLARE).result.care == 0.5


def test_a_read_after_a_change_sees_it_made():
    client = Client()
    before = client.pods("a", "auth-service")
    client.restart("a")
    assert set(before).isdisjoint(client.pods("a", "auth-service"))
    assert client.episode.close_step().step == 1


def test_evictions_that_each_wait_for_their_pod_are_one_change():
    client = Client()
    pods, began_s = client.pods("a"), client.episode._game.scene.now_s
    for pod in pods[:6]:
        assert client.ask("a", f"/api/v1/NS/pods/{pod}", "DELETE").status == 200
        assert client.ask("a", f"/api/v1/NS/pods/{pod}").status == 404
    assert client.episode.close_step().step == 1
    assert client.episode._game.scene.now_s - began_s == 60


def test_an_open_step_survives_a_copy_and_a_pickle():
    client = Client()
    client.restart("a")
    twins = [copy.deepcopy(client.episode), pickle.loads(pickle.dumps(client.episode)), client.episode]
    for twin in twins:
        twin.step(DECLARE)
    assert twins[0].record("me") == twins[1].record("me") == twins[2].record("me")


def test_one_header_does_not_buy_an_investigation():
    client = Client()
    for service in client.episode.briefing.data["services"]:
        client.logs("a", service)
    assert client.episode.steps == 1
    for _ in range(MAX_REQUESTS):
        client.ask("a", "/api/v1/namespaces")
    assert client.episode.steps == 2
    assert client.ask("a", "/api/v1/pods", body="x" * 40_000).status == 413
    client.episode.step(DECLARE)
    assert first_difference(client.episode.record("me")) is None


def test_a_write_that_changes_nothing_does_not_hide_the_logs_that_a_step_reads():
    client = Client()
    label = {"body": '{"metadata": {"labels": {"a": "b"}}}', "content_type": "application/merge-patch+json"}
    assert client.ask("a", "/apis/apps/v1/NS/deployments/auth-service", "PATCH", **label).status == 200
    for service in client.episode.briefing.data["services"]:
        client.logs("a", service)
    assert client.episode.steps == 1


def test_a_change_after_a_watch_is_made_after_what_the_watch_showed():
    client = Client()
    client.ask("a", "/api/v1/NS/pods", query="watch=true"), client.restart("a")
    pods = client.episode.step({"action_type": "shell", "command": "kubectl get pods -A | grep auth-service"})
    assert {row.split()[-1] for row in pods.message.splitlines()} == {"60s"}


def test_an_open_step_may_be_the_last():
    client = Client(max_steps=1)
    client.pods("a")
    assert copy.deepcopy(client.episode).step(DECLARE).truncated
    with pytest.raises(EpisodeOver):
        client.pods("b")
    assert client.episode.result.score == 0


def test_any_request_is_one_line_of_ascii():
    request = Request("POST", "/a b/\u00e9?%41", "q=%7B&x", '{"a": "\u00e9\n"}', "text/plain; x=y", "*/*")
    assert line_of(request).isascii() and line_of(request).isprintable()  # noqa: PT018
    assert request_of(line_of(request)) == request


@pytest.mark.parametrize("lines", ["", "GET", "GET / [", 'GET / {"body": 1}', 'GET / {"x": ""}', "GET / 1"])
def test_a_recorded_step_that_is_malformed_is_an_invalid_action(lines):
    sent = {"action_type": "http", "target": "kubernetes", "command": lines}
    assert "METHOD PATH" in Client().episode.step(sent).data["error"]


def test_real_clients_need_the_shell_interface():
    with pytest.raises(InputError, match="interface='shell'"):
        Episode(Arguments(), 0).request("kubernetes", Request("GET", "/api"))
