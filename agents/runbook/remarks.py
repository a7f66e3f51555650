"""What the runbook says of the observation that it has just had. It quotes, and draws no conclusion."""

import re
from collections import Counter
from collections.abc import Callable

from . import readings, signs, tracing
from .meanings import OWN
from .quotes import figures, firing, listed, quoted
from .readings import Data, rise

_MOST_ROWS = 3
_MOVED = 0.4  # share of its usual value by which a client's figure has to rise to be worth a word
_SEVERITY = re.compile(
    r"\b(error|err|fatal|panic|crit\w*|severe|exception)\b|\b[EF]\d{4}\b|\"s\":\"[EF]\"", re.IGNORECASE
)
_WARNING = re.compile(r"\bwarn(ing)?\b|\bW\d{4}\b", re.IGNORECASE)
_STAMP = re.compile(r"^\W*[\d:.,/TZ +-]{15,}\W*\s")


def on_the_page(briefing: Data) -> str:
    return f"I was paged because {firing(briefing['alerts'])}."


def on_a_change(message: str, alerts: list[Data]) -> str:
    """Of a remedy or a wait, whose first line says what was done."""
    done = message.partition("\n")[0]
    now = f"Now {firing(alerts)}." if alerts else "No alert is firing now."
    return f"{quoted(done)} {now}" if done else now


def on_a_look(action_type: str, shown: Data, message: str, words: list[str]) -> str:
    """`words` are those of the fault type that it suspects, by which it picks lines from a log."""
    if action_type == "read_logs":
        return _logs(shown, words)
    if action_type == "list_changes":
        return _changes(shown, message)
    if action_type == "check_health":
        return _health(shown, message)
    if remark := _BY_LOOK.get(action_type):
        return remark(shown)
    rows = message.splitlines()[:2]
    return f"That look shows {listed(map(quoted, rows))}." if rows else ""


def _metrics(metrics: Data) -> str:
    name = metrics["service"]
    shown = (*signs.own_signs(metrics), *signs.exhaustion(metrics))
    odd = [
        figure for sign in shown for figure in OWN[sign].figures if rise(metrics, figure) or "max" in figure
    ]
    tests = {
        "error_rate": readings.is_failing(metrics),
        "latency_p99_ms": readings.is_slow(metrics),
        "request_rate": readings.growth(metrics) > signs.SURGE,
        "queued_messages": readings.is_behind(metrics),
    }
    odd = [*(figure for figure, is_odd in tests.items() if is_odd), *odd]
    when = "At its recent worst, " if "age_s" in metrics else ""
    own = (
        f"has {figures(metrics, *odd)}"
        if odd
        else f"looks well itself, with {figures(metrics, 'error_rate', 'latency_p99_ms')}"
    )
    versions = [
        f"version {row['version']} has {figures(row, 'error_rate')}" for row in metrics.get("versions", ())
    ]
    return " ".join(
        filter(
            None, [f"{when}{name} {own}.", f"Its {listed(versions)}." if versions else "", _calls(metrics)]
        )
    )


def _calls(metrics: Data) -> str:
    if metrics.get("calls_unmeasured"):
        return "It has no figures for its calls."
    odd = {}
    for call in [*readings.explaining_calls(metrics)[:2], *sorted(metrics["calls"], key=_loudness)]:
        tests = {
            "error_rate": readings.is_failing(call),
            "latency_ms": readings.is_slow(call),
            "request_rate": min(readings.amplification(call, metrics), readings.growth(call))
            > readings.MISSED,
        }
        if any(tests.values()):
            odd[call["service"]] = figures(call, *(figure for figure, is_odd in tests.items() if is_odd))
    if not odd:
        return "None of its calls is failing or slow." if metrics["calls"] else ""
    clauses = [f"to {callee} have {shown}" for callee, shown in odd.items()]
    more = " More of its calls are off too." if len(clauses) > _MOST_ROWS else ""
    return f"Its calls {'; those '.join(clauses[:_MOST_ROWS])}.{more}"


def _loudness(call: Data) -> float:
    return -rise(call, "error_rate")


def _clients(shown: Data) -> str:
    name, moved = shown["service"], []
    for row in sorted(shown["clients"], key=lambda row: -row["request_rate"]):
        grown = [
            figure
            for figure, usual in row["usual"].items()
            if (
                signs.has_grown(row, figure) if figure.endswith("_kb") else rise(row, figure) > _MOVED * usual
            )
        ]
        moved += [f"{row['service']} has {figures(row, *grown)}"] if grown else []
    if rise(shown, "request_rate") > 0:
        moved.insert(0, f"traffic from no known service has {figures(shown, 'request_rate')}")
    if moved:
        return f"Among the clients of {name}, {'; '.join(moved[:_MOST_ROWS])}."
    if not (busiest := max(shown["clients"], key=lambda row: row["request_rate"], default=None)):
        return f"No service calls {name}."
    sizes = figures(busiest, "request_rate", "request_kb", "response_kb")
    return f"No client of {name} stands out. The busiest, {busiest['service']}, has {sizes}."


def _traces(shown: Data) -> str:
    name, spans = shown["service"], shown["spans"]
    if culprits := tracing.culprits(spans, name):
        span = culprits[0]
        how = "times out" if span["timed_out"] else "fails" if span["error"] else "is slow"
        return f"In the traces of {name}, the call to {tracing.callee_of(span)} {how}: {_times(span)}."
    if not (own := [span for span in spans if tracing.callee_of(span) == name]):
        return f"No trace has a span of {name}."
    ends = tracing.last_called(spans, name)
    after = f" Its failed requests end after a call to {listed(ends, 'or')}." if ends else ""
    return (
        f"In the traces, no call of {name} accounts for its trouble: "
        f"{listed(dict.fromkeys(map(_times, own[:2])))}.{after}"
    )


def _times(span: Data) -> str:
    seen = f", and its caller saw {span['caller_ms']}ms" if span["caller_ms"] else ""
    return f"{quoted(span['operation'])} took {span['duration_ms']}ms (usually {span['usual_ms']}){seen}"


def _changes(shown: Data, message: str) -> str:
    clauses = []
    for change in shown["changes"][:_MOST_ROWS]:
        summary = change.get("summary", "")
        age = re.search(rf"(\d+ \w+ ago): {re.escape(summary)}", message)
        when = f" {age[1]}" if age else ""
        where = f" to {change['service']}" if shown["service"] == "all" else ""
        clauses.append(f"the {change['kind']} change {quoted(summary)}{where}{when}")
    return f"The change log of {shown['service']} has {listed(clauses)}."


def _logs(shown: Data, words: list[str]) -> str:
    name, lines = shown["service"], shown["lines"]
    if not lines:
        return f"{name} has no logs to show."

    def interest(line: str) -> tuple[int, int]:
        is_severe, is_a_warning = bool(_SEVERITY.search(line)), bool(_WARNING.search(line))
        hits = sum(word in line.lower() for word in words) * (is_severe or is_a_warning)
        return 2 * hits + 2 * is_severe + is_a_warning, len(line)

    best = sorted(lines, key=interest, reverse=True)[:2]
    picked = [_STAMP.sub("", line) for line in best if interest(line)[0]]
    if not picked:
        return (
            f"No line of the logs of {name} is marked as trouble. The latest is "
            f"{quoted(_STAMP.sub('', lines[-1]))}."
        )
    return f"The logs of {name} have {listed(map(quoted, picked))}."


def _health(shown: Data, message: str) -> str:
    pods = f"{shown['ready']} of {shown['replicas']} pods ready (usually {shown['usual_replicas']})"
    release = [quoted(line) for line in message.splitlines() if line.startswith("Release ")]
    return " ".join([f"{shown['service']} is {shown['status']}, with {pods}.", *release])


def _query(shown: Data) -> str:
    if not shown["reachable"]:
        return f"{shown['service']} refuses the connection."
    counts = figures(shown, "deadlocks_per_min", "waiting_for_locks", "active_connections", "max_connections")
    return f"{shown['service']} reports {counts}."


def _lag(shown: Data) -> str:
    late = [queue for queue in shown["queues"] if queue["lag_s"] > queue["objective_s"]]
    names = ("lag_s", "objective_s", "arriving_rate", "taken_rate")
    rows = "; ".join(
        f"{each['service']} has {figures(each, *names)}" for each in (late or shown["queues"])[:2]
    )
    return f"{'These queues are late' if late else 'No queue is late'}{': ' + rows if rows else ''}."


def _group(shown: Data) -> str:
    group = (
        f"The group of {shown['service']} has {figures(shown, 'rebalances_per_min', 'deliveries_of_oldest')}."
    )
    if not (idlest := max(shown["members"], key=lambda member: member["last_poll_s"], default=None)):
        return group
    return f"{group} Its idlest member has {figures(idlest, 'last_poll_s', 'max_poll_records')}."


def _dead_letters(shown: Data) -> str:
    if not (worst := max(shown["producers"], key=lambda row: row["unreadable_per_min"], default=None)):
        return f"{shown['service']} has no dead letters."
    counts = figures(worst, "unreadable_per_min", "failed_per_min")
    return (
        f"Among the dead letters of {shown['service']}, the worst producer is {worst['service']}, with "
        f"{counts}."
    )


def _runs(shown: Data) -> str:
    if not (failed := [run for run in shown["runs"] if run["failed_step"]]):
        return f"The latest runs of {shown['service']} all {quoted('passed')}."
    ((step, _),) = Counter(run["failed_step"] for run in failed).most_common(1)
    run = next(run for run in failed if run["failed_step"] == step)
    uses = f", which uses {run['uses']}" if run["uses"] else ""
    said = f", with {quoted(run['message'])}" if run["message"] else ""
    return f"The failed runs of {shown['service']} mostly stop at {quoted(step)}{uses}{said}."


_BY_LOOK: dict[str, Callable[[Data], str]] = {
    "check_metrics": _metrics,
    "list_clients": _clients,
    "read_traces": _traces,
    "run_db_query": _query,
    "check_lag": _lag,
    "describe_group": _group,
    "read_dead_letters": _dead_letters,
    "list_runs": _runs,
}
