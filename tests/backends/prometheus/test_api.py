import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incident_env.backends.prometheus.api import answer, is_discovery
from incident_env.backends.prometheus.request_metrics import route_labels
from incident_env.backends.web import Request
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.kube.visit import Visit
from incident_env.telemetry.alerts import alerts
from tests.fixtures.prometheus import queries

TOKENS = [
    *"()[]{},:@-+^>='`#\\",
    *("up", "offset", "==", "=~", "5m", "1ms", "300d", "1e308", "NaN", "Inf", "0", '"a"', '"("', "by", "on"),
    *("without", "group_left", "bool", "and", "or", "sum", "topk", "quantile", "count_values", "rate"),
    *("round", "clamp", "label_replace", "time()", "start()"),
]


@pytest.fixture(scope="module")
def shop(monitored):
    return monitored.incident("medium", 1, "sock-shop", ("crash_loop",))


@pytest.mark.parametrize(
    ("query", "looks"),
    [
        ('sum(rate(request_duration_seconds_count{job="sock-shop/user"}[5m]))', {"METRICS": {"user"}}),
        ('up{job=~".*/user.*"}', {"HEALTH": {"user", "user-db"}}),
        ("queue_lag_seconds / queue_lag_objective_seconds", {"LAG": {"queue-master"}}),
        ("topk(1, sum by (job) (rate(request_duration_seconds_count[1h])))", {"METRICS": {"front-end"}}),
        ("sum(rate(process_cpu_seconds_total[5m]))", {}),
        ('process_resident_memory_bytes{job="sock-shop/user"} < 0', {}),
        ('absent(up{job="sock-shop/user"})', {}),
        ('worker_threads_max{job="sock-shop/user"}', {}),
    ],
)
def test_a_query_is_a_look_at_the_services_that_its_answer_shows(shop, query, looks):
    shop.data("query", query=query)
    assert shop.looks == looks


def test_names_are_listed_and_are_no_evidence(shop):
    assert "request_duration_seconds_bucket" in shop.data("label/__name__/values")
    assert shop.data("label/route/values", match='{job="sock-shop/payment"}') == ["/paymentAuth"]
    assert shop.data("labels", match="up") == ["__name__", "instance", "job", "namespace", "pod"]
    assert (
        shop.data("metadata", metric="request_duration_seconds")["request_duration_seconds"][0]["type"]
        == "histogram"
    )
    assert len(shop.data("series", match=["mysql_up", '{__name__=~"(mysql|redis)_up"}'])) == 2
    assert shop.looks == {}


def test_targets_are_down_where_pods_are(shop):
    down = {
        each["labels"]["pod"] for each in shop.data("targets")["activeTargets"] if each["health"] == "down"
    }
    assert down
    assert down == set(shop.by("pod", "up == 0"))


def paged(site):
    """The labels that each of the pager's alerts should have."""
    conventions, components = site.cluster.site.conventions, site.scene.system.components
    found = set()
    for alert in alerts(site.scene):
        route, colon, symptoms = alert["summary"].rpartition(": ")
        job = {conventions.job_label: site.cluster.site.packages[components[alert["service"]]].job}
        job |= route_labels(conventions.route_label, route) if colon else {}
        for word, name, labels in (
            ("failing", "HighErrorRate", job),
            ("p99", "HighLatency", job),
            ("late$", "WorkDelayed", job),
            ("CPU at", "CpuNearLimit", {"container": alert["service"]}),
            ("memory at", "MemoryNearLimit", {"container": alert["service"]}),
            ("disk at", "DiskNearlyFull", {"persistentvolumeclaim": alert["service"]}),
        ):
            if word in symptoms + "$":
                found.add(frozenset((labels | {"alertname": name, "severity": "critical"}).items()))
    return found


@pytest.mark.parametrize("task_id", ["easy", "hard", "kafka", "task_memory_leak", "task_disk_full"])
def test_the_alerts_are_those_that_page_the_agent_now_and_did_so_before(monitored, task_id):
    for key in range(2):
        site, history = monitored.incident(task_id, key), set()
        site.scene.sight = site.scene.sight._replace(service_alerts=("cpu_pct", "memory_pct", "disk_pct"))
        start_s = site.now_s
        for _ in range(6):
            assert {frozenset(alert["labels"].items()) for alert in site.data("alerts")["alerts"]} == paged(
                site
            )
            history |= {(site.now_s, labels) for labels in paged(site)}
            site.advance(3)
        rows = site.data("query_range", query="ALERTS", start=start_s, end=site.now_s - 45, step=45)["result"]
        assert history
        assert {
            (at_s, frozenset(row["metric"].items()) - {("__name__", "ALERTS"), ("alertstate", "firing")})
            for row in rows
            for at_s, value in row["values"]
            if value == "1"
        } == history


def test_alerts_are_selected_like_any_series_and_are_no_evidence(shop):
    firing = shop.by("alertname", "count by (alertname) (ALERTS)")
    assert firing["HighErrorRate"] == shop.value('count({alertname=~"HighE.*", alertstate="firing"})')
    assert shop.value('count(ALERTS{alertstate="pending"} or ALERTS{pod!=""} or ALERTS offset 1h)') is None
    assert "ALERTS" in shop.data("label/__name__/values")
    assert shop.data("label/alertname/values") == sorted(firing)
    assert shop.data("query", query="ALERTS")["result"]
    assert shop.looks == {}


@pytest.mark.parametrize(
    ("task_id", "name"), [("task_cpu_spike", "CpuNearLimit"), ("task_disk_full", "DiskNearlyFull")]
)
def test_a_service_alerts_only_where_the_briefing_has_it_do_so(task_id, name):
    episode = Episode(Arguments(task_id=task_id, interface="shell"), 0)
    shown = episode.step({"action_type": "shell", "command": "curl -s $PROMETHEUS_URL/api/v1/alerts"})
    (labels,) = (
        each["labels"]
        for each in json.loads(shown.data["stdout"])["data"]["alerts"]
        if each["labels"]["alertname"] == name
    )
    assert episode.briefing.data["alerts"][-1]["service"] in labels.values()


def test_a_rule_fires_when_its_expression_has_a_result(shop):
    rules = shop.data("rules")["groups"][0]["rules"]
    assert {rule["state"] for rule in rules} == {"firing", "inactive"}
    for rule in rules:
        assert len(shop.data("query", query=rule["query"])["result"]) == len(rule["alerts"])


def test_methods_paths_and_forms(shop):
    def status(*request):
        return answer(Visit(shop.cluster), Request(*request)).status

    form = "application/x-www-form-urlencoded; charset=UTF-8"
    assert status("POST", "/api/v1/query", "", "query=up", form) == 200
    assert status("POST", "/api/v1/query", "", '{"query": "up"}', "application/json") == 400
    assert status("GET", "/api/v1/query", "query=up/on()up") == 422
    assert status("DELETE", "/api/v1/query") == status("POST", "/api/v1/rules") == 405
    assert status("GET", "/api/v2/query") == 404
    paths = ("/-/ready", "/api/v1/status/buildinfo", "/api/v1/labels", "/api/v1/alerts")
    assert [is_discovery(Request("GET", path)) for path in paths] == [True, True, False, False]


@pytest.mark.parametrize(
    ("query", "span_s", "step_s", "limit"),
    [
        ("up", 86_400, 1, "11,000"),
        ("rate(request_duration_seconds_bucket[2d])", 0, 1, "10,000,000"),
        ("quantile_over_time(0.5, up[1d])", 10_000, 1, "10,000,000"),
        ("kube_pod_status_ready", 10_000, 1, "250,000"),
    ],
)
def test_a_costly_range_is_refused_by_a_stated_limit(shop, query, span_s, step_s, limit):
    _, body = shop.ask("query_range", query=query, start=shop.now_s - span_s, end=shop.now_s, step=step_s)
    assert limit in body["error"]


@st.composite
def damaged(draw):
    query = draw(queries())
    start = draw(st.integers(0, len(query)))
    return query[:start] + draw(st.sampled_from(["", *TOKENS])) + query[start + draw(st.integers(0, 4)) :]


@settings(max_examples=30)
@given(
    damaged() | st.lists(st.sampled_from(TOKENS)).map(" ".join) | st.text(), st.sampled_from([0, 45, 10**7])
)
def test_no_query_raises(shop, query, ago_s):
    span = {"start": shop.now_s - ago_s - 300, "end": shop.now_s - ago_s, "step": 100}
    for status, body in (shop.ask("query", query=query), shop.ask("query_range", query=query, **span)):
        assert body["status"] == {200: "success", 400: "error", 422: "error"}[status]


@given(
    st.sampled_from(["query", "query_range", "series", "label/pod/values", "metadata", "targets"]),
    st.dictionaries(
        st.sampled_from(["time", "start", "end", "step", "limit", "match[]"]),
        st.sampled_from(
            ["", "0", "-1", "1e999", "2e11", "nan", "1ms", "9y", "0001-01-01T00:00:00Z", "up", "%ff"]
        ),
    ),
)
def test_no_parameter_raises(shop, endpoint, parameters):
    query = "&".join(
        f"{name}={value}" for name, value in ({"query": "up", "match[]": "up"} | parameters).items()
    )
    response = answer(Visit(shop.cluster), Request("GET", f"/api/v1/{endpoint}", query))
    assert json.loads(response.body)["status"] == {200: "success", 400: "error"}[response.status]
