"""What real clients find, by a clock that the test sets: their own date, their steps, and their streams."""

import json
import re
from copy import deepcopy
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.backends.web import Request
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.exchanges import uncounted_answer
from incident_env.evaluation.replay import first_difference
from incident_env.server.clients.answering import Clients
from incident_env.server.clients.clock import CallerClock
from incident_env.server.clients.messages import Asked
from incident_env.server.clients.steps import SHORTEST_STEP_S

TODAY_S = datetime(2031, 3, 4, 12, tzinfo=UTC).timestamp()
PODS, DEPLOYMENT = "/api/v1/namespaces/shop/pods", "/apis/apps/v1/namespaces/shop/deployments/auth-service"
VIEWER = "stern/v0.0.0 (linux/amd64) kubernetes/$Format"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
MERGE = "application/merge-patch+json"


class Caller:
    def __init__(self, task_id="task_cpu_spike", **arguments):
        self.episode, self.now_s = (
            Episode(Arguments(task_id=task_id, interface="shell", **arguments), 0),
            TODAY_S,
        )
        self.clients = Clients(self.episode, lambda: self.now_s)

    def ask(self, path, method="GET", body=None, *, api="kubernetes", by=("python",), **query):
        request = Request(method, path, urlencode(query), *((json.dumps(body), MERGE) if body else ()))
        return self.clients.answer(Asked(api, request, *by))

    def get(self, *arguments, **options):
        return json.loads(self.ask(*arguments, **options).body)

    def pod(self, service="auth-service"):
        return f"{PODS}/{next(name for _, name in self.episode.cluster.runs if name.startswith(service))}"

    def act(self, action_type="wait", **fields):
        return self.episode.step({"action_type": action_type, **fields})

    @property
    def steps(self):
        return self.episode.steps + bool(self.episode.open_step)

    def check_replay(self):
        self.act("give_up")
        assert first_difference(self.episode.record("caller")) is None


def kubectl(number, verb="get"):
    return "kubectl", str(number), f"kubectl {verb}"


def age_s(stamp, caller):
    return caller.now_s - datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()


@pytest.fixture
def caller():
    caller = Caller(max_steps=40)
    yield caller
    caller.check_replay()


def test_every_api_tells_the_callers_time_and_the_record_has_none_of_it(caller):
    caller.act(), caller.act()
    window = {"start": caller.now_s - 60, "end": caller.now_s}
    since = datetime.fromtimestamp(window["start"], UTC).isoformat()
    log = caller.ask(f"{caller.pod()}/log", sinceTime=since, timestamps=True).body.decode()
    ages_s = [age_s(each, caller) for each in re.findall(r"\d{4}-\d\d-\d\d.[\d:]{8}", log)]
    assert len(ages_s) > 4
    assert all(-5 <= each <= 65 for each in ages_s)

    def data(api, path, **query):
        return caller.get(path, api=api, **query)["data"]

    series = data("prometheus", "/api/v1/query_range", query="count(up)", step=30, **window)["result"][0]
    assert [at_s for at_s, _ in series["values"]] == [TODAY_S - 60, TODAY_S - 30, TODAY_S]
    assert data("prometheus", "/api/v1/query", query="time()")["result"] == [TODAY_S, str(int(TODAY_S))]
    assert data("prometheus", "/api/v1/query", query=f"count(up @ {int(TODAY_S)})")["result"]
    at_ns, line = data("loki", "/loki/api/v1/query_range", query='{container="auth-service"}', **window)[
        "result"
    ][0]["values"][0]
    assert 0 <= TODAY_S - int(at_ns) / 1e9 <= 60
    assert "2031-03-04" in line
    micros = {name: int(1e6 * at_s) for name, at_s in window.items()}
    span = data("jaeger", "/api/traces", service="auth-service", limit=1, **micros)[0]["spans"][0]
    assert 0 <= TODAY_S - span["startTime"] / 1e6 <= 65
    assert 0 < age_s(caller.get("/api/v2/alerts", api="alertmanager")[0]["startsAt"], caller) < 3600
    twin = deepcopy(caller.episode)
    twin.step({"action_type": "give_up"})
    assert "2031-" not in twin.record("caller").model_dump_json()


def test_an_objects_times_agree_with_its_metrics(caller):
    created = caller.get(caller.pod())["metadata"]["creationTimestamp"]
    query = f'kube_pod_created{{pod="{caller.pod().rpartition("/")[2]}"}}'
    (sample,) = caller.get("/api/v1/query", api="prometheus", query=query)["data"]["result"]
    assert TODAY_S - float(sample["value"][1]) == age_s(created, caller) + 30  # which the first step took


def test_a_request_about_the_episodes_own_date_is_answered_by_that(caller):
    at = caller.episode.briefing.data["time"]
    (sample,) = caller.get("/api/v1/query", api="prometheus", query="count(up)", time=at)["data"]["result"]
    assert sample["value"][0] == datetime.fromisoformat(at).timestamp()


def test_what_users_wrote_keeps_its_times_and_a_template_that_is_written_back_starts_no_rollout(caller):
    data = {"startTime": "2026-01-01T00:00:00Z", "x": '}"time": "2026-01-01T00:00:00Z"'}
    written = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}, "data": data}
    assert caller.get("/api/v1/namespaces/shop/configmaps", "POST", written)["data"] == data
    caller.act("restart_service", target="auth-service")
    before = caller.get(DEPLOYMENT)
    assert 0 <= age_s(before["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT], caller) <= 60
    caller.act()
    assert caller.get(DEPLOYMENT, "PUT", before)["metadata"]["generation"] == before["metadata"]["generation"]
    template = {"metadata": {"annotations": {RESTARTED_AT: "2031-03-04T12:00:01Z"}}}
    after = caller.get(DEPLOYMENT, "PATCH", {"spec": {"template": template}})
    assert after["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT] == "2031-03-04T12:00:01Z"


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("2026-02-28 23:59:59.123 x", "2026-03-02 00:00:00.123 x"),
        ("Sat Feb 28 23:59:59 UTC 2026", "Mon Mar 02 00:00:00 UTC 2026"),
        ("notAfter=Feb 28 23:59:59 2026 GMT", "notAfter=Mar 02 00:00:00 2026 GMT"),
        ("Feb 28 23:59:59 node kubelet", "Mar 02 00:00:00 node kubelet"),
        ("I0228 23:59:59.000001", "I0302 00:00:00.000001"),
        ("1772323199 bytes=1500000000", "1772409600 bytes=1500000000"),
        ("9999-12-31T23:59:59Z 2026-13-45 99:00:00", "9999-12-31T23:59:59Z 2026-13-45 99:00:00"),
    ],
)
def test_a_programs_output_is_dated_in_each_usual_spelling(ours, theirs):
    clock = CallerClock()
    clock.set(1772323199, 1772323199 + 86_401)
    assert clock.in_output(ours) == theirs


def test_an_action_and_its_observation_can_be_on_the_callers_clock(caller):
    command = "date -u +%FT%T; date -u -d 2031-03-04T11:00:00Z +%s"
    said = caller.episode.step(caller.clients.meant({"action_type": "shell", "command": command})).message
    assert caller.clients.told(said).split() == ["2031-03-04T11:59:30", str(int(TODAY_S) - 3630)]


def test_two_log_commands_that_run_at_once_are_one_step(caller):
    """That is how HolmesGPT reads a pod's log and its previous one."""
    first, second = kubectl(1, "logs"), kubectl(2, "logs")
    caller.ask(caller.pod(), by=first), caller.ask(caller.pod(), by=second)
    assert caller.ask(f"{caller.pod()}/log", by=first).status == 200
    assert caller.ask(f"{caller.pod()}/log", by=second, previous=True).status == 400
    assert caller.steps == 1


def test_requests_about_one_object_are_one_step_and_others_are_not(caller):
    (
        caller.ask(caller.pod()),
        caller.ask(f"{caller.pod()}/log"),
        caller.ask(f"{caller.pod()}/log", previous=True),
    )
    assert caller.steps == 1
    caller.ask(DEPLOYMENT), caller.ask(caller.pod("order"))
    caller.now_s += 2
    caller.ask(f"{caller.pod('order')}/log")
    assert caller.steps == 4
    caller.ask(PODS, by=(VIEWER,)), caller.ask("/api/v1/nodes", by=(VIEWER,))
    assert caller.steps == 5


@pytest.mark.parametrize("client", ["python", "kubectl", "prometheus"])
def test_polls_let_time_pass_and_cost_a_step_only_now_and_then(caller, client):
    def poll(number):
        if client == "prometheus":
            return caller.ask("/api/v1/query", api=client, query="count(up)", time=caller.now_s)
        return caller.ask(DEPLOYMENT, by=kubectl(number) if client == "kubectl" else (client,))

    began_s = caller.episode.scene.now_s
    for number in range(int(SHORTEST_STEP_S) // 4 + 2):
        assert poll(number).status == 200
        caller.now_s += 4
        assert caller.steps == 1 + (4 * number >= SHORTEST_STEP_S)
    assert 660 < caller.episode.scene.now_s - began_s < 800


def test_a_read_after_a_write_is_no_poll(caller):
    caller.ask(PODS, by=kubectl(1))
    caller.ask(DEPLOYMENT, "PATCH", {"spec": {"replicas": 4}}, by=kubectl(2, "scale"))
    caller.ask(PODS, by=kubectl(3))
    assert caller.steps == 3


def test_a_query_through_the_proxy_is_a_step_and_needs_a_pod_to_answer(caller):
    proxy = "/api/v1/namespaces/monitoring/services/prometheus:9090/proxy/api/v1/query"
    for query in ("count(up)", "min(up)"):
        assert caller.get(proxy, by=kubectl(1), query=query)["data"]["result"][0]["value"][0] == TODAY_S
    assert caller.steps == 2
    caller.act("shell", command="kubectl -n monitoring scale deploy prometheus --replicas 0")
    assert caller.get(proxy, query="up")["message"] == 'no endpoints available for service "prometheus:9090"'


def test_the_callers_own_rights_are_free_and_found_no_cluster(caller):
    review = {"spec": {"resourceAttributes": {"verb": "delete", "resource": "pods"}}}
    reviews = "/apis/authorization.k8s.io/v1"
    assert caller.get(f"{reviews}/selfsubjectaccessreviews", "POST", review)["status"]["allowed"]
    assert caller.get("/openapi/v3/apis/apps/v1")["components"]["schemas"]["Container"]["required"] == [
        "name"
    ]
    assert caller.steps == 0
    caller.act("restart_service", target="auth-service"), caller.act("check_metrics", target="auth-service")
    review["spec"]["user"] = "nobody"
    assert not caller.get(f"{reviews}/subjectaccessreviews", "POST", review)["status"]["allowed"]
    assert caller.steps == 3


def test_a_watch_of_a_rollout_that_cannot_end_takes_one_step():
    caller, by = Caller("sandbox", topology="sock-shop"), kubectl(1, "rollout status")
    caller.act("shell", command="kubectl -n sock-shop set image deploy/carts carts=nope:1")
    options = {"watch": True, "fieldSelector": "metadata.name=carts", "allowWatchBookmarks": True}
    answer, began_s = (
        caller.ask("/apis/apps/v1/namespaces/sock-shop/deployments", by=by, **options),
        caller.episode.scene.now_s,
    )
    told = b""
    for _ in range(5):
        told += (answer := caller.clients.more(answer.rest)).body
    assert b"ProgressDeadlineExceeded" in told
    assert (caller.steps, answer.body) == (2, b"")
    assert 540 <= caller.episode.scene.now_s - began_s <= 630
    caller.check_replay()


def test_a_followed_log_keeps_real_time_has_each_line_once_and_ends_with_its_pod(caller):
    log = f"{caller.pod()}/log"
    answer = caller.ask(log, by=(VIEWER,), follow=True, tailLines=1)
    told, began_s = answer.body, caller.episode.scene.now_s
    for _ in range(12):
        caller.now_s += 5
        told += (answer := caller.clients.more(answer.rest)).body
    assert (caller.episode.scene.now_s - began_s, caller.steps) == (60, 1)
    assert told.count(b"\n") > 4
    whole = uncounted_answer("kubernetes", Request("GET", log, "tailLines=1000"), caller.episode.cluster).body
    assert caller.clients.told(whole).endswith(told.decode())
    caller.act("restart_service", target="auth-service")
    assert caller.clients.more(answer.rest).rest is None


def test_a_watch_that_sends_what_there_is_marks_the_end_of_that(caller):
    lines = caller.ask(PODS, watch=True, sendInitialEvents=True, allowWatchBookmarks=True).body.splitlines()
    assert [json.loads(line)["type"] for line in lines][-2:] == ["ADDED", "BOOKMARK"]


def test_reads_that_are_in_no_record_change_nothing():
    """Polls and streams are not played again."""
    caller, twin = Caller("sandbox", topology="sock-shop"), Caller("sandbox", topology="sock-shop")
    reads = [("kubernetes", f"/api/v1/{kind}") for kind in ("pods", "nodes", "events", "resourcequotas")]
    reads += [("kubernetes", "/apis/metrics.k8s.io/v1beta1/pods"), ("alertmanager", "/api/v2/alerts")]
    reads += [("prometheus", "/api/v1/alerts"), ("loki", "/loki/api/v1/labels"), ("jaeger", "/api/services")]
    for command in (
        "kubectl -n sock-shop rollout restart deploy/carts",
        "kubectl get all,events -A -o yaml | md5sum",
    ):
        said = [each.act("shell", command=command).data for each in (caller, twin)]
        assert said[0] == said[1]
        assert said[0]["exit_status"] == 0
        for api, path in reads:
            assert uncounted_answer(api, Request("GET", path), caller.episode.cluster).status == 200


@pytest.mark.parametrize("by_own_date", [False, True])
def test_a_silence_is_read_back_as_it_was_posted(caller, by_own_date):
    now_s = (
        datetime.fromisoformat(caller.episode.briefing.data["time"]).timestamp() if by_own_date else TODAY_S
    )
    starts, ends = (datetime.fromtimestamp(now_s + each, UTC).isoformat() for each in (0, 3600))
    silence = {"startsAt": starts, "endsAt": ends, "createdBy": "me", "comment": "known"}
    body = json.dumps(silence | {"matchers": [{"name": "a", "value": "b", "isRegex": False}]})
    posted = Request("POST", "/api/v2/silences", "", body, "application/json")
    assert caller.clients.answer(Asked("alertmanager", posted)).status == 200
    (stored,) = caller.get("/api/v2/silences", api="alertmanager")
    assert (stored["status"]["state"], age_s(stored["endsAt"], caller)) == ("active", -3570)


def test_a_write_is_recorded_even_if_its_command_began_as_a_poll(caller):
    late = f"{PODS.removesuffix('pods')}configmaps/late"
    for number in (1, 2):
        caller.ask(PODS, by=kubectl(number)), caller.ask(late, "DELETE", by=kubectl(number))
    assert caller.episode.close_step().data["statuses"] == [200, 404, 404]


TEXTS = st.sampled_from(
    [
        "",
        "0",
        "1",
        "true",
        "%ff",
        "x",
        "9" * 10,
        "1" + "0" * 18,
        "0001-01-01T00:00:00Z",
        "2031-13-01T00:00:00Z",
    ]
)
PARAMETERS = st.sampled_from(
    [
        "watch",
        "follow",
        "time",
        "start",
        "end",
        "sinceTime",
        "query",
        "resourceVersion",
        "timeoutSeconds",
        "sendInitialEvents",
        "container",
        "command",
    ]
)


@pytest.fixture(scope="module")
def shared_caller():
    return Caller(max_steps=500)


@settings(max_examples=40)
@given(
    path=st.sampled_from(
        [PODS, "POD/log", "POD/exec", "POD:x/proxy/", "POD/proxy/health", "/apis/metrics.k8s.io/v1beta1/pods"]
    ),
    method=st.sampled_from(["GET", "GET", "POST"]),
    query=st.dictionaries(PARAMETERS, TEXTS),
)
def test_any_request_gets_an_answer(shared_caller, path, method, query):
    answer = shared_caller.ask(path.replace("POD", shared_caller.pod()), method, **query)
    assert answer.status < 500 or json.loads(answer.body)["kind"] == "Status"
    if answer.rest:
        assert shared_caller.clients.more(answer.rest).status == 200
