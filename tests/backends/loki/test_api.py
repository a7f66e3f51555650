"""Loki has the lines of `kubectl logs`, and its figures are those of its lines."""

import re
import statistics
from collections import Counter
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from incident_env import pacing
from incident_env.backends.forms import FORM
from incident_env.backends.loki import reading
from incident_env.backends.loki.api import answer
from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.web import Request
from incident_env.catalog.vocabulary import Look
from incident_env.kube.visit import Visit
from incident_env.raw.steps import RawStep
from incident_env.shell.curl.command import curl
from incident_env.shell.kubectl.command import kubectl
from incident_env.telemetry.sight import lacks

SHOP = '{namespace="sock-shop"}'
QUERY_RANGE = "/loki/api/v1/query_range"


def by(site, label, query, **parameters):
    rows = site.loki("query", query=query, **parameters)["result"]
    return {row["metric"].get(label): float(row["value"][1]) for row in rows}


def test_each_running_pods_lines_and_times_are_those_of_kubectl_logs(watched):
    running = [run for run in watched.cluster.runs.values() if run.component and run.ready]
    assert len(running) > 15
    for run in running:
        printed = kubectl(
            Visit(watched.cluster), ["logs", "-n", *run.key, "--since=11m", "--timestamps"], ""
        )[0].splitlines()
        stamped = [(datetime.fromisoformat(line[:23] + "Z").timestamp(), line[31:]) for line in printed]
        entries = watched.entries(f'{{pod="{run.key[1]}"}}', since="11m")
        assert stamped
        assert [(at_ns // 10**6 / 1000, line) for at_ns, line, _ in entries] == stamped


def test_it_has_every_run_of_a_crashing_container_and_the_pods_that_are_gone(watched):
    (run,) = (each for each in watched.cluster.runs.values() if each.key[1].startswith("payment"))
    lines = watched.lines(f'{{pod="{run.key[1]}"}}')
    assert sum("unknown flag" in line for line in lines) == run.containers[0].restarts + 1 == 5
    assert lines[-2:] == watched.run(f"kubectl -n sock-shop logs {run.key[1]}").splitlines()
    for gone in watched.cluster.departed:
        *earlier, last = watched.entries(f'{{pod="{gone.key[1]}"}}')
        assert earlier
        assert last[0] / 1e9 == approx(watched.scene.start_unix_s + gone.containers[0].ended.exit.at_s)
    day = {"start": watched.now_s - 86_400, "end": watched.now_s}
    scraped = watched.by("pod", 'count_over_time(up{namespace="sock-shop"}[1d])')
    assert set(watched.loki("label/pod/values", **day)) == set(scraped)
    assert len(scraped) > len(watched.loki("label/pod/values", since="1m")) + 5


def test_a_pod_that_went_before_the_cluster_was_founded_has_its_lines(watched):
    known = {run.key[1] for run in (*watched.cluster.departed, *watched.cluster.runs.values())}
    pod = min(set(watched.loki("label/pod/values", since="1d")) - known)
    assert len(watched.lines(f'{{pod="{pod}"}}', since="1d", limit=20)) == 20


def test_a_limit_keeps_the_latest_or_the_earliest_and_pages_have_no_seam(watched):
    every = watched.entries(SHOP, since="12m")
    assert 2000 < len(every) < 5000
    times = [at_ns for at_ns, _, _ in every]
    assert [each[0] for each in watched.entries(SHOP, 70, since="12m")] == times[-70:]
    assert [each[0] for each in watched.entries(SHOP, 70, since="12m", direction="FORWARD")] == times[:70]
    middle = times[1000]
    assert watched.entries(SHOP, start=times[0], end=middle) + watched.entries(SHOP, start=middle) == every


@pytest.mark.parametrize(
    ("stages", "holds"),
    [
        ('|~ "(?i)error|fatal"', lambda line, level: re.search("(?i)error|fatal", line)),
        ('|= "handled" != "GET"', lambda line, level: "handled" in line and "GET" not in line),
        ('|= "=1"', lambda line, level: "=1" in line),
        (r"|~ `\d{2}ms`", lambda line, level: re.search(r"\d{2}ms", line)),
        ('| logfmt | detected_level=~"warn|fatal"', lambda line, level: level in ("warn", "fatal")),
    ],
)
def test_a_filter_keeps_what_it_would_keep_of_all_the_lines(watched, stages, holds):
    every = watched.entries(SHOP, since="6m")
    wanted = [(line, labels) for _, line, labels in every if holds(line, labels["detected_level"])]
    assert wanted
    assert watched.lines(f"{SHOP} {stages}", since="6m") == [line for line, _ in wanted]
    counts = by(watched, "pod", f"sum by (pod) (count_over_time({SHOP} {stages} [6m]))")
    assert counts == Counter(labels["pod"] for _, labels in wanted)


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ("2026-01-12T14:30:04.123Z [INFO] retrying after an error", "info"),
        ("2026-01-12T14:30:04.123+00:00 E [conn12] failed", "error"),
        ("2026-01-12 14:30:04.123 UTC [12] WARNING: slow", "warn"),
        ("2026-01-12T14:30:04.123Z crit: gone", "fatal"),
        ("    at main.go:61", "unknown"),
    ],
)
def test_a_level_is_read_in_each_runtimes_spelling(line, level):
    assert reading._with_levels([(0, line, {})], {}, Meter())[0][2] == {"detected_level": level}


def test_each_step_of_a_range_has_the_figure_of_its_own_window(watched):
    logs = '{app="user"} | logfmt | duration_ms!=""'
    entries = watched.entries(logs, since="10m")
    span = {"start": watched.now_s - 240, "end": watched.now_s, "step": "2m"}
    figures = {
        "sum(rate({}[3m] offset 1m))": lambda values, lines: len(values) / 180,
        "sum(bytes_over_time({}[3m] offset 1m))": lambda values, lines: len("".join(lines)),
        "sum(sum_over_time({} | unwrap duration_ms [3m] offset 1m))": lambda values, lines: sum(values),
        "max(max_over_time({} | unwrap duration_ms [3m] offset 1m))": lambda values, lines: max(values),
        "last_over_time({} | unwrap duration_ms [3m] offset 1m) by ()": lambda values, lines: values[-1],
        "2 * avg_over_time({} | unwrap duration_ms [3m] offset 1m) by (app)": lambda values, lines: (
            2 * statistics.mean(values)
        ),
        "quantile_over_time(0.5, {} | unwrap duration_ms [3m] offset 1m) by (app)": lambda values, lines: (
            statistics.median(values)
        ),
    }
    for query, figure in figures.items():
        (row,) = watched.loki("query_range", query=query.format(logs), **span)["result"]
        assert [at_s for at_s, _ in row["values"]] == [watched.now_s - ago for ago in (240, 120, 0)]
        for at_s, value in row["values"]:
            own = [each for each in entries if at_s - 240 < each[0] // 10**6 / 1000 <= at_s - 60]
            assert float(value) == approx(
                figure([int(each[2]["duration_ms"]) for each in own], [each[1] for each in own])
            )


def test_the_busiest_come_first_and_silence_can_be_asked_for(watched):
    counts = f"sum by (app) (count_over_time({SHOP}[2m]))"
    assert [*by(watched, "app", f"topk(3, {counts})").values()] == sorted(
        by(watched, "app", counts).values()
    )[:-4:-1]
    assert by(watched, "app", 'absent_over_time({app="nobody"}[2m])') == {"nobody": 1}
    assert by(watched, "app", 'absent_over_time({app="user"}[2m])') == {}


@pytest.fixture
def cost(monkeypatch):
    """Of a call, as the budget counts it, and what the call gives."""
    spent, spend = [], Meter.spend
    monkeypatch.setattr(
        Meter, "spend", lambda self, series, each: spent.append(series * each) or spend(self, series, each)
    )

    def measured(call, *arguments, **parameters):
        spent.clear()
        result = call(*arguments, **parameters)
        return sum(spent), result

    return measured


def test_an_hour_of_one_pod_costs_in_proportion_to_its_lines(watched, cost):
    measured = [cost(watched.lines, '{app="rabbitmq"}', since=since) for since in ("15m", "1h", "4h")]
    each_line = [spent / len(lines) for spent, lines in measured]
    assert max(each_line) < 1.25 * min(each_line)


@pytest.mark.parametrize("search", ['|= "ERROR"', '|~ "(?i)errors?|timed.*out"', '| detected_level="error"'])
def test_a_search_for_words_passes_over_the_lines_of_requests_that_went_well(watched, cost, search):
    queries = (f"sum(rate({SHOP} {stages} [4m] offset 20m))" for stages in (search, ""))
    (searching, _), (reading_all, _) = (cost(watched.loki, "query", query=each) for each in queries)
    assert searching < reading_all / 2


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"query": f"sum(count_over_time({SHOP}[2d]))"}, "the query would read too many bytes"),
        ({"query": f"count_over_time({SHOP} | json [1m])"}, "pipeline error: 'JSONParserErr'"),
        (
            {"query": SHOP + ' | line_format "{{__line__}}{{__line__}}"' * 12},
            "the limit is 16,384 characters",
        ),
        ({"query": SHOP + ' |= "a"' * 40}, "too many stages"),
        ({"query": "(" * 2000 + SHOP}, "too many stages"),
        ({"query": SHOP + ' | line_format "{{ if .a }}"'}, '"if" is not supported'),
        ({"query": '{app=~".*"}'}, "queries require at least one regexp or equality matcher"),
        (
            {"query": "{app=user}"},
            "parse error at line 1, col 6: syntax error: unexpected IDENTIFIER, expecting STRING",
        ),
        ({"query": SHOP, "limit": 5001}, "max entries limit per query exceeded"),
        ({"query": SHOP, "start": "yesterday"}, "could not parse 'start' parameter"),
        ({"query": SHOP, "start": 1}, "the query time range exceeds the limit"),
        ({"query": f"rate({SHOP}[1m])", "step": "1ms"}, "exceeded maximum resolution"),
    ],
)
def test_a_bad_or_heavy_query_is_refused_with_its_cause(watched, parameters, complaint):
    response = watched.send("loki", QUERY_RANGE, **parameters)
    assert response.status == 400
    assert complaint in response.body


def test_a_search_gives_way_for_each_pod_and_ends_with_its_budget(watched, monkeypatch):
    monkeypatch.setattr("incident_env.backends.promql.limits.MAX_SAMPLES", 200_000)
    pauses = []
    token = pacing.PAUSE.set(lambda: pauses.append(1))
    response = watched.send("loki", QUERY_RANGE, query=f'{SHOP} |= "no line has 1"', since="2d")
    pacing.PAUSE.reset(token)
    assert "the query would read too many bytes" in response.body
    assert len(pauses) > 100


def test_lines_are_evidence_for_as_many_services_as_kubectl_may_read(watched):
    def looks(query):
        step = RawStep(watched.cluster)
        step.logged = set()
        visit = Visit(watched.cluster, step)
        curl(visit, ["-G", f"loki:3100{QUERY_RANGE}", "--data-urlencode", f"query={query}"], "")
        return {watched.scene.system.by_index[each].name for each in visit.account.looks.get(Look.LOGS, ())}

    assert looks('{app=~"user|carts"}') == {"user", "carts"}
    assert (
        looks('sum(rate({app=~"user|carts"}[1m]))')
        == looks(SHOP)
        == looks('{app="user"} |= "no such"')
        == set()
    )


def test_a_service_whose_logs_are_not_collected_has_no_stream(gappy):
    collected = {each.name for each in gappy.scene.system.by_index if not lacks(gappy.scene, each, "logs")}
    assert set(gappy.loki("label/app/values")) == collected < gappy.scene.system.components.keys()


PIECES = [
    *(
        '|= "a"',
        "|~ `(`",
        '!~ ""',
        '|> "<_>"',
        "| json",
        'a="b[0]"',
        "| logfmt",
        "--strict",
        "| unwrap status",
    ),
    *(
        '| line_format "{{',
        ".a",
        "|",
        "trunc 3",
        "printf `%5s`",
        '}}"',
        "| keep a",
        "| status > 1e999",
        "or",
        ",",
    ),
    *(
        "[1m]",
        "offset -1m",
        "by (a)",
        "(",
        ")",
        "/ 0",
        "^ 1e9",
        "> bool",
        "unless vector(1)",
        '"\\ud800"',
        "9KiB",
    ),
]


@given(
    st.sampled_from(
        ["{}", "rate({}[1m])", "sum(max_over_time({}[1m]))", "topk(1, rate({}))", "rate({}", "1 {}"]
    ),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=4),
)
def test_no_query_raises(watched, around, pieces):
    query = around.replace("{}", " ".join(['{app="user"}', *pieces]))
    assert watched.send("loki", QUERY_RANGE, query=query, since="1m").status in (200, 400)


def test_a_posted_query_need_not_be_valid_text(watched):
    form = 'limit=1&query={app="user"} !~ "none\udc80x" | line_format "\udc80"'
    response = answer(Visit(watched.cluster), Request("POST", QUERY_RANGE, body=form, content_type=FORM))
    assert '"?"]]' in response.body
