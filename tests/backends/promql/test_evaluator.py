"""PromQL on a few made-up series. tests/integration compares much more with a real Prometheus."""

import math

import numpy as np
import pytest
from pytest import approx

from incident_env.backends.promql.evaluator import evaluate
from incident_env.backends.promql.parsing import parse
from incident_env.backends.promql.values import ParseError, QueryError, Samples, Vector

GONE = None
SERIES = [  # scraped every 10 s from 0 to 40 s
    ({"__name__": "hits", "job": "a", "code": "200"}, [100, 110, 120, 130, 140]),
    ({"__name__": "hits", "job": "a", "code": "500"}, [50, 60, 5, 15, 25]),
    ({"__name__": "hits", "job": "b", "code": "200"}, [1, 2, 3, GONE, GONE]),
    ({"__name__": "hits", "job": "c", "code": "200"}, [GONE, GONE, GONE, 2, 12]),
    ({"__name__": "info", "job": "a", "zone": "eu"}, [1] * 5),
    *(({"__name__": "took", "le": le}, [count] * 5) for le, count in (("1", 50), ("2", 90), ("+Inf", 100))),
]


def storage(matchers, start_ms, end_ms, budget):
    rows = [row for row in SERIES if all(each.accepts(row[0].get(each.name, "")) for each in matchers)]
    values = np.array([samples for _, samples in rows], float).reshape(-1, 5)
    series = Vector([labels for labels, _ in rows], [frozenset()] * len(rows), values, ~np.isnan(values))
    return Samples(np.arange(0, 50_000, 10_000), series)


def at(query, seconds=40):
    result = evaluate(parse(query), storage, np.array([1000 * seconds]))
    names = (" ".join(value for _, value in sorted(labels.items())) for labels in result.labels)
    return dict(zip(names, result.values[:, 0].tolist(), strict=True))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('hits{job="b"}', {}),
        ('hits{job="b"} offset 15s', {"hits 200 b": 3}),
        ('rate(hits{job="a"}[40s])', {"200 a": 1.0, "500 a": 35 / 40}),
        ('increase(hits{job="a", code="200"}[45s])', {"200 a": 45}),
        ('increase(hits{job="b"}[40s])', {"200 b": 2.5}),  # half an interval past its last sample
        ('increase(hits{job="c"}[40s])', {"200 c": 12}),  # back to where it would have been zero
        ('irate(hits{code="500"}[1m] offset 20s)', {"500 a": 0.5}),
        ('resets(hits{job="a"}[1m])', {"200 a": 0, "500 a": 1}),
        ('predict_linear(hits{job="a", code="200"}[1m], 60)', {"200 a": 200}),
        ('{zone!=""}', {"info a eu": 1}),
        ('{__name__=~"info|took", __name__!="took"}', {"info a eu": 1}),
        ("sum without (code) (hits)", {"a": 165, "c": 12}),
        ("topk by (job) (1, hits)", {"hits 200 a": 140, "hits 200 c": 12}),
        ("hits > 100", {"hits 200 a": 140}),
        ('hits{job="c"} > bool 100', {"200 c": 0}),
        ("hits * on (job) group_left (zone) info", {"200 a eu": 140, "500 a eu": 25}),
        ("hits unless on (job) info", {"hits 200 c": 12}),
        ("sum(nothing) or vector(0)", {"": 0}),
        ("histogram_quantile(0.7, took)", {"": 1.5}),
        ("histogram_quantile(0.99, took)", {"": 2}),
        ("info / 0", {"a eu": math.inf}),
        ("max_over_time(sum(hits)[40s:20s])", {"": 177}),
        ('absent(hits{job="b"})', {"b": 1}),
        ('label_replace(info, "zone", "$1-west", "zone", `(\\w+)`)', {"info a eu-west": 1}),
    ],
)
def test_a_query_has_the_value_that_the_manual_gives(query, expected):
    assert at(query) == approx(expected)


def test_the_last_sample_lasts_five_minutes():
    assert at("info", 340)
    assert not at("info", 341)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("hits / on (job) info", "many-to-one matching must be explicit"),
        ("info / on (job) hits", "found duplicate series for the match group"),
        ('label_replace(hits, "code", "", "", "")', "the same labelset"),
        ("max_over_time(up[300d:1ms])", "the limit is 10,000,000"),
        (
            "label_join(" * 3 + "info" + (', "job", "", ' + ", ".join(['"job"'] * 20) + ")") * 3,
            "the limit is 1024",
        ),
    ],
)
def test_what_cannot_be_evaluated_says_why(query, complaint):
    with pytest.raises(QueryError, match=complaint):
        at(query)


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ("day_of_week()", 'function "day_of_week" is not supported'),
        ("holt_winters(up[5m], 0.1, 0.1)", "holt_winters"),
        ("limitk(2, up)", 'aggregation "limitk" is not supported'),
        ("up + fill(0) up", 'modifier "fill" is not supported'),
        ('{job="a" or job="b"}', '"or" between label matchers is not supported'),
        ('upjob="a"', 'unexpected "="'),
        ('up{job="\ud800"}', "invalid UTF-8"),
        ("u" * 5000, "the limit is 4096"),
        ("(" * 2000 + "1" + ")" * 2000, "the limit is 32"),
        ("-" * 4000 + "up", "the limit is 64"),
        ("up" + " or up" * 600, "the limit is 64"),
        ("up" + "[1m:]" * 800, "the limit is 64"),
        ("up{" + 'a=~"b",' * 33 + "}", "the limit is 32"),
        ("up{a=~`\\pL{900}`}", "too costly: the limit is"),
        ('up{a=~"' + "a" * 1025 + '"}', "the limit is 1024"),
        ("ln(0)", "expected type vector"),
        ("up[2y]", "the limit is 366 days"),
        ("up offset 9999999y", "the limit is 366 days"),
        ("up[1e30]", "expected a range"),
        ("up offset NaN", "expected an offset"),
        ("up @ -5", "expected a Unix time"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_what_is_lacking_or_past_a_limit_is_refused_by_name(query, complaint, capfd):
    with pytest.raises(ParseError, match=complaint):
        parse(query)
    assert not capfd.readouterr().err


def test_the_deepest_query_within_the_limits_is_evaluated():
    assert at("abs(" * 32 + "info" + " + 1" * 64 + ")" * 32) == {"a eu": 65}


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    long_label = f'label_replace(info, "job", "{"a" * 200}", "", "")'
    assert list(at(f'count(label_replace({long_label}, "x", "y", "job", "(a+)+b")) by (x)')) == [""]
