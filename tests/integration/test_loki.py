"""Our LogQL against Loki's own parser and engine, which `logcli` runs on its standard input."""

import json
import subprocess
from pathlib import Path

import pytest

from incident_env.backends.loki.logql.limits import Meter
from incident_env.backends.loki.logql.parsing import parse
from incident_env.backends.promql.values import ParseError
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.server.loopback import staged
from tests.fixtures.tools import require

pytestmark = pytest.mark.integration

LOGCLI = Path(__file__).parents[2] / ".venv/monitoring/bin/logcli"
STREAM = {"source": "logcli"}
ODD_LINES = [
    'a=1 a=2 source=mine 9x=y dotted.key=v empty= bare quoted="x \\"y\\" z" size=3KiB took=1m30s',
    'x=a=b y="open z=1',
    'k"ey=1 =2 status=abc duration_ms=7',
    '{"level":"error","status":503,"took":"1.5s","ok":false,"no":null,"user":{"id":7,"tags":["a","b"]}}',
    '{"level":"info","status":200.50,"source":"app","a b":"c\\nd","size":"2 MB"}',
    "\x1b[31mred\x1b[0m and ünïcödé",
]
PIPELINES = r"""
|= "ERROR" != "request_id"
|= "FATAL" or "WARN" or "status=5"
!= "INFO" or "WARN"
|~ "(?i)error|fatal" !~ `\b50[23]\b`
|~ `^\S+ .(WARN|ERROR).*[0-9]$`
|~ `\A[^2]*\z`
|~ `ms[^x]+INFO|^$|bare`
|> "<_> status=200 <_>"
!> "<_>[INFO]<_>"
| logfmt
| logfmt --keep-empty
| logfmt --strict | __error__=""
| logfmt status, ms="duration_ms" | ms!=""
| logfmt | status >= 500
| logfmt | status > 200 | __error__=""
| logfmt | duration_ms < 10 or status=~"5.." and a!="1"
| logfmt | (status="200" or a="1"), duration_ms!="12"
| logfmt | took > 1m or size >= 3KB
| json
| json | __error__!="JSONParserErr" | status == 503 and took <= 2s
| json | size > 1MB
|= "level" | json id="user.id", tag="user.tags[1]", all="user.tags", level
| regexp `(?P<method>GET|POST) (?P<path>\S+) (?P<code>\d+)?`
| pattern "<date> <_> <rest>"
| pattern `<_> handled <method> <path> status=<status> <_>` | status="200"
| pattern "a=<a> missing <b>"
| logfmt | line_format "{{.status}}: {{ .duration_ms | default \"none\" | upper }}"
| line_format `{{ __line__ | trunc 12 }} {{- printf "%-8s|%q" .source (substr 1 3 .source) -}} !`
| line_format `{{ regexReplaceAll "([0-9])[0-9]*" __line__ "${1}N" | replace "N" "#" | lower }}` |= "2#"
| logfmt | label_format code=status, both="{{.a}}-{{.duration_ms}}" | keep code, both
| logfmt | drop source, status="200", duration_ms=~"1.*"
| json | drop __error__, __error_details__
| decolorize
| logfmt | pattern `<status> <_>`
""".strip().splitlines()
WELL_FORMED = r"""
sum by (pod) (count_over_time({a="b"} |= "x" [5m]))
sum(rate({a=~"b.+", c!=""}[1h30m] offset 1d |= "x")) without (pod) / on (x) group_left vector(1) > bool 2
topk(3, quantile_over_time(0.9, ({a="b"} | logfmt | unwrap duration(t) | __error__="")[5m]) by (pod))
sort_desc(label_replace(bytes_rate(({a="b"})[1m]), "a", "$1", "b", "(.*)")) or absent_over_time({a="b"}[1m])
({a="b"} | json | a > -1.5 b="c") # why
""".strip().splitlines()
MALFORMED = r"""
{a=b}
{a=~".*"}
{a!="b"}
{a="b"} |= x
{a="b"} |~ "\d"
{a="b} |= `x`
{a="b"} |~ "("
{a="b"} | regexp "x"
{a="b"} | pattern "<a><b>"
{a="b"} | line_format "{{.a"
{a="b"} | unwrap x
{a="b"}[5m]
count_over_time({a="b"})
count_over_time({a="b"}[5m]) by (pod)
count_over_time({a="b"} | unwrap x [5m])
sum_over_time({a="b"}[5m])
sum({a="b"})
topk(rate({a="b"}[5m]))
increase({a="b"}[5m])
1 or vector(1)
""".strip().splitlines()


def logcli(*arguments, stdin=""):
    require(LOGCLI.exists(), "logcli")
    return subprocess.run(
        [LOGCLI, *arguments], input=stdin, capture_output=True, text=True, timeout=60, env={}
    )


@pytest.fixture(scope="module")
def lines(watched):
    return [
        *watched.lines('{namespace="sock-shop"}', limit=300),
        *watched.lines('{app="payment"}', limit=9),
        *ODD_LINES,
    ]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_a_pipeline_gives_lokis_lines_and_labels(lines, pipeline):
    flags = "--quiet", "--forward", "--limit=1000", "--include-common-labels", "--output=jsonl"
    real = logcli("--stdin", "query", *flags, pipeline, stdin="\n".join(lines))
    assert not real.returncode, real.stderr
    entries = [(0, line, STREAM) for line in lines]
    for stage in parse(f'{{source="logcli"}} {pipeline}').stages:
        entries = stage.apply(entries, STREAM, Meter())

    def comparable(line, labels):
        """The details of an error are in Go's words, and a label with no value is no label."""
        return line, sorted(each for each in labels.items() if each[1] and each[0] != "__error_details__")

    theirs = [comparable(each["line"], each["labels"]) for each in map(json.loads, real.stdout.splitlines())]
    assert theirs
    assert sorted(comparable(*each[1:]) for each in entries) == sorted(theirs)


@pytest.mark.parametrize("query", WELL_FORMED)
def test_both_read_a_query(query):
    assert not logcli("fmt", stdin=query).returncode
    assert parse(query)


@pytest.mark.parametrize("query", MALFORMED)
def test_both_refuse_a_query(query):
    real = logcli("--stdin", "query", query, stdin="a line")
    assert "parse error" in real.stderr
    with pytest.raises(ParseError, match=r"^parse error"):
        parse(query)


def test_operators_bind_as_in_loki(watched):
    query = "(vector(7) - 2 - 1 + 2 ^ 3 ^ 2 % 5 * -3 < 1 unless vector(1) > 2 or vector(9)) / 4"
    (theirs,) = json.loads(logcli("--stdin", "instant-query", "--quiet", query, stdin="a line").stdout)
    assert watched.loki("query", query=query)["result"][0]["value"][1] == theirs["value"][1] == "-0.5"


def test_logcli_reads_a_session_by_its_own_clock():
    episode = Episode(Arguments(task_id="sandbox", topology="sock-shop"), 0)
    with staged(episode) as stage:

        def ask(*arguments):
            real = logcli(f"--addr={stage.monitoring_urls['LOKI_URL']}", "--quiet", *arguments)
            assert not real.returncode, real.stderr
            return real.stdout

        payment = '{app="payment"}'
        assert "payment" in ask("labels", "app").split()
        assert 'container="payment"' in ask("series", payment)
        assert len(ask("query", "--limit=50", "--output=raw", payment).splitlines()) == 50
        (row,) = json.loads(ask("instant-query", f"sum(count_over_time({payment}[5m]))"))
        assert int(row["value"][1]) > 50
        (row,) = json.loads(ask("query", "--since=10m", "--step=1m", f"sum(rate({payment}[1m]))"))
        assert len(row["values"]) == 11
