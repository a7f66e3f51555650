import json
import shlex
import socket
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from incident_env.backends.registry import PROMETHEUS
from incident_env.kube.visit import Visit
from incident_env.shell.curl.addresses import PAPERS_ADDRESS
from incident_env.shell.curl.command import curl

JOB = 'job="sock-shop/catalogue"'
# Commands 10 to 17 of ServiceOdyssey's Table 3, and how many series each should give on Sock Shop.
PAPERS_QUERIES = {
    f"http_requests_total{{{JOB}}}": 0,
    f"rate(http_request_duration_seconds_sum{{{JOB}}}[5m])"
    f" / rate(http_request_duration_seconds_count{{{JOB}}}[5m])": 0,
    f'rate(http_requests_total{{status=~"4..",{JOB}}}[5m])': 0,
    f'rate(http_requests_total{{{JOB},status=~"5.."}}[5m])': 0,
    f"histogram_quantile(0.95, sum(rate(request_duration_seconds_bucket{{{JOB}}}[5m])) by (le))": 1,
    f"process_cpu_seconds_total{{{JOB}}}": 2,
    f"process_resident_memory_bytes{{{JOB}}}": 2,
    f"nodejs_active_requests_total{{{JOB}}}": 0,
}
QUERY_URL = f"{PROMETHEUS.url}/api/v1/query"
READY = "Prometheus Server is Ready.\n"


@pytest.fixture(scope="module")
def cluster(monitored):
    return monitored.incident("medium", 1, "sock-shop", ("crash_loop",)).cluster


@pytest.fixture
def run(cluster, monkeypatch):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, None)
    return lambda line, stdin="": curl(Visit(cluster), shlex.split(line), stdin)


def data(output):
    assert output.status == 0, output.stderr
    return json.loads(output.stdout)["data"]


def test_the_papers_listings_name_its_histogram_and_its_job(run):
    assert "request_duration_seconds_bucket" in data(run(f"{PAPERS_ADDRESS}api/v1/label/__name__/values"))
    assert "sock-shop/catalogue" in data(run(f"{PAPERS_ADDRESS}api/v1/label/job/values"))


@pytest.mark.parametrize(("query", "series"), PAPERS_QUERIES.items())
def test_the_papers_queries_work_as_printed_and_as_sent(run, query, series):
    printed, sent = (run(f"'{PAPERS_ADDRESS}api/v1/query?query={text}'") for text in (query, quote(query)))
    assert data(printed) == data(sent) == data(run(f"-G {QUERY_URL} --data-urlencode 'query={query}'"))
    assert len(data(sent)["result"]) == series
    assert all(0 < float(row["value"][1]) < 1e9 for row in data(sent)["result"])
    assert "encoded for you" in printed.stderr
    assert not sent.stderr


@pytest.mark.parametrize("query", PAPERS_QUERIES)
def test_unencoded_they_fail_at_any_other_address_as_in_real_life(run, query):
    output = run(f"'{QUERY_URL}?query={query}'")
    if "[5m]" in query:
        assert (output.status, output.stderr[:34]) == (3, "curl: (3) bad range in URL positio")
    else:
        assert json.loads(output.stdout)["error"] == 'invalid parameter "query": parse error: unexpected "="'


@pytest.mark.parametrize(
    "line",
    [
        f"""-g '{QUERY_URL}?query=up{{{JOB}}}'""",
        f"""'{QUERY_URL}?query=up\\{{{JOB}\\}}'""",
        f"""-sS -m 5 {QUERY_URL} -d 'query=up{{{JOB}}}' -H 'Accept: application/json'""",
        f"""-sXPOST --url {QUERY_URL} --data-urlencode query@-""",
        f"""-fsSL {QUERY_URL} --url-query 'query=up{{{JOB}}}'""",
    ],
)
def test_each_way_to_send_a_query_gets_it_there(run, line):
    assert len(data(run(line, stdin=f"up{{{JOB}}}"))["result"]) == 2


@pytest.mark.parametrize(
    "host",
    ["prometheus:9090", "localhost:9090", "10.0.3.7:31090", "prometheus-server.monitoring.svc.cluster.local"],
)
def test_any_likely_address_is_prometheus(run, host):
    assert run(f"{host}/-/ready").stdout == READY


@pytest.mark.parametrize(
    ("line", "status", "complaint"),
    [
        ("http://shop.example/", 6, "Could not resolve host: shop.example"),
        ("http://prometheus.example:9090/", 6, "Could not resolve host"),
        ("localhost:8080", 7, "Failed to connect to localhost port 8080"),
        ("catalogue.sock-shop/health", 7, "Failed to connect to catalogue.sock-shop port 80"),
        ("https://prometheus:9090", 35, "wrong version number"),
        ("file:///notes.txt", 1, 'Protocol "file" not supported'),
        (f"-d @notes.txt {QUERY_URL}", 26, "error encountered when reading a file"),
        (f"-o notes.txt {QUERY_URL}", 23, "Failure writing output"),
        (f"-f {QUERY_URL}", 22, "The requested URL returned error: 400"),
        (f"'{QUERY_URL}?query=1 + 1'", 3, "URL using bad/illegal format"),
        (f"{QUERY_URL}?query=[1-999999999]", 3, "too many URLs: the limit is 8"),
        ("--proxy x", 2, "option --proxy: is unknown"),
        ("-H", 2, "option -H: requires parameter"),
        ("-s", 2, "no URL specified!"),
    ],
)
def test_a_mistake_has_curls_status_and_words(run, line, status, complaint):
    output = run(line)
    assert (output.status, output.stdout) == (status, "")
    assert complaint in output.stderr


@pytest.mark.parametrize(
    ("query", "reason", "position"),
    [
        ("rate(x[5m])", "bad range", 50),
        ("x[m]", "bad range", 45),
        ("[3-1]", "bad range", 48),
        ("x[:]", "bad range specification", 45),
        ("x{a", "unmatched brace", 44),
        ("x}", "unmatched close brace/bracket", 44),
        ("x{}", "empty string within braces", 45),
        ("x{a=[1]}", "nested brace", 47),
    ],
)
def test_a_bad_glob_is_pointed_out_as_curl_7_88_does(run, query, reason, position):
    url = f"http://127.0.0.1:31090/api/v1/query?query={query}"
    assert run(url).stderr == f"curl: (3) {reason} in URL position {position}:\n{url}\n{'^':>{position}}\n"


def test_silence_hides_an_error_but_not_its_status(run):
    assert run(f"-s '{QUERY_URL}?query=up[5m]'") == ("", "", 3)


def test_headers_and_write_out(run):
    assert run(f"-i {PROMETHEUS.url}/-/ready").stdout.startswith(
        "HTTP/1.1 200 OK\r\nContent-Type: text/plain"
    )
    assert run(f"-o /dev/null -w '%{{http_code}}\\n' {QUERY_URL}").stdout == "400\n"
    assert run("-s -w '%{http_code}' localhost:1") == ("000", "", 7)
    assert run(f"{PROMETHEUS.url}/-/{{ready,healthy}}").stdout == f"{READY}Prometheus Server is Healthy.\n"


def test_an_answer_that_is_thrown_away_is_no_evidence(cluster):
    seen, unseen = Visit(cluster), Visit(cluster)
    curl(seen, [f"{QUERY_URL}?query=up"], "")
    curl(unseen, ["-o", "/dev/null", f"{QUERY_URL}?query=up"], "")
    assert seen.account.looks
    assert not unseen.account.looks


PIECES = [*(f"-{letter}" for letter in "sGgiIvdowXHDm-"), *"-{}[],\\:\ud800\n", "@-", "%{", "1-3", QUERY_URL]


@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES, PAPERS_ADDRESS]) | st.text(max_size=3), max_size=5).map("".join)
    )
)
def test_no_command_line_raises(cluster, arguments):
    assert curl(Visit(cluster), arguments, "").status in (0, 1, 2, 3, 6, 7, 22, 23, 26, 35)
