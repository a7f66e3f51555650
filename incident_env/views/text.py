"""Observations as text. Each is written from its data alone, so the two say the same."""

from collections.abc import Callable, Mapping
from functools import cache
from operator import itemgetter
from typing import Any

import orjson

Data = dict[str, Any]

_TIMES = itemgetter("duration_ms", "usual_ms", "caller_ms")


def alert_text(data: Data) -> str:
    return "\n".join([f"ALERT {alert['service']}: {alert['summary']}" for alert in data["alerts"]])


def firing_text(data: Data) -> str:
    return f"Firing now:\n{alert_text(data)}" if data["alerts"] else "No alert is firing now."


def metrics_text(data: Data) -> str:
    title = f"Metrics of {data['service']} ({data['kind']}), with usual values in brackets:"
    return _with_peak(_dashboard, title, data)


def clients_text(data: Data) -> str:
    return _with_peak(_clients, f"Clients of {data['service']}, with usual values in brackets:", data)


def _with_peak(write: Callable[[Data], str], title: str, data: Data) -> str:
    text = f"{title}\n{write(data)}"
    if peak := data.get("peak"):
        return f"{text}\nAt the worst of the last minutes, {age(peak['age_s'])} ago:\n{write(peak)}"
    return text


def _dashboard(data: Data) -> str:
    lines = ["  " + beside_usual(data, "{}: %s (%s)", "\n  ")]
    for row in data.get("versions", ()):
        lines.append(f"Version {row['version']}: {pairs(row, 'version')}")
    for row in data.get("odd_pods", ()):
        lines.append(f"Pod {row['pod']} differs from the rest: {pairs(row, 'pod')}")
    if data["calls"]:
        lines.append(_calls(data["calls"]))
    if "calls_unmeasured" in data:
        lines.append("It reports no figures for its calls.")
    return "\n".join(lines)


def _calls(calls: list[Data]) -> str:
    values: list[object] = []
    for call in calls:
        usual = call["usual"]
        values += call["service"], call["kind"], call["request_rate"], usual["request_rate"]
        values += call["error_rate"], usual["error_rate"], call["latency_ms"], usual["latency_ms"]
    form = "Its calls to %s (%s): request_rate %s (%s), error_rate %s (%s), latency_ms %s (%s)"
    return "\n".join([form] * len(calls)) % _spelled(values)


def _clients(data: Data) -> str:
    lines = [f"  {row['service']}: {beside_usual(row)}" for row in data["clients"]]
    return "\n".join([*lines, f"  From no known service: {beside_usual(data)}"])


def health_text(data: Data) -> str:
    lines = [
        f"Health of {data['service']}: {data['status']}, {data['ready']} of {data['replicas']} pods ready"
        f" (usually {data['usual_replicas']})"
    ]
    for pod in data["pods"]:
        last_exit = f", last exit {pod['last_exit']}" if pod["last_exit"] else ""
        last_exit += " days ago" if pod["last_exit_is_old"] else ""
        where = f"{pod['name']} {pod['state']} {pod['version']} on {pod['node']}"
        lines.append(f"  {where}, {pod['restarts']} restarts{last_exit}")
    release = data["release"]
    previous = f"the previous was {release['previous']}" if release["previous"] else "no earlier one is kept"
    lines.append(f"Release {release['version']} was deployed {age(release['age_s'])} ago; {previous}.")
    return "\n".join(lines)


def logs_text(data: Data) -> str:
    if "uncollected" in data:
        return f"The logs of {data['service']} are not collected."
    title = (
        f"Logs of {data['service']} up to {data['time']}, with only the latest line of each kind of trouble:"
    )
    return "\n".join([title, *(data["lines"] or ["(its pods have logged nothing in the last minutes)"])])


def traces_text(data: Data) -> str:
    if not data["spans"]:
        return f"No request through {data['service']} was traced."
    lines = [f"Traces through {data['service']}. A span has its own time, the usual, and its caller's view:"]
    depths: dict[str | None, int] = {None: 0}
    spelled = iter(_spelled([figure for span in data["spans"] for figure in _TIMES(span)]))
    for span, own_ms, usual_ms, caller_ms in zip(data["spans"], spelled, spelled, spelled, strict=True):
        depth = depths[span["span_id"]] = depths[span["parent_span"]] + 1
        if depth == 1:
            lines.append(f"Trace {span['trace_id']}")
        times = f" x{span['calls']}" if span["calls"] > 1 else ""
        line = f"{span['service']} {span['operation']}{times} {own_ms}ms ({usual_ms})"
        line += " ERROR" if span["error"] else ""
        if span["caller_ms"] is not None:
            line += f", caller saw {caller_ms}ms{' TIMEOUT' if span['timed_out'] else ''}"
        line += ", in the background" if span["background"] else ""
        lines.append(f"{'  ' * depth}[{span['span_id']}] {line}")
    return "\n".join(lines)


def changes_text(data: Data) -> str:
    lines = [
        f"  {row['service']}: {row['kind']}, {age(row['age_s'])} ago: {row['summary']}"
        for row in data["changes"]
    ]
    return "\n".join(
        [f"{latest_of(data)} changes of {data['service']}, latest first:", *(lines or ["  none"])]
    )


def latest_of(data: Data) -> str:
    return "The last day's" if data["service"] == "all" else "The latest"


def query_text(data: Data) -> str:
    if not data["reachable"]:
        return f"Query on {data['service']}: connection refused."
    lines = [f"Query on {data['service']}:"]
    lines += [f"  {name}: {value}" for name, value in data.items() if type(value) in (int, float)]
    lines += [f"Client {client['service']}: {pairs(client, 'service')}" for client in data["clients"]]
    if "statements" in data:
        lines.append("Statements by total time, with usual values in brackets:")
        lines += [f"  {row['statement']}: {beside_usual(row)}" for row in data["statements"]]
    return "\n".join(lines)


def wait_text(data: Data) -> str:
    return f"Waited {data['waited_s']} seconds."


def command_text(data: Data) -> str:
    """Observations are printable ASCII, so other characters are spelled as escapes."""
    if "responses" in data:
        text = data["responses"]
    else:
        status = f"[exit status {data['exit_status']}]" if data["exit_status"] else ""
        parts = (data["stdout"].rstrip("\n"), data["stderr"].rstrip("\n"), status)
        text = "\n".join(filter(None, parts)) or "[no output]"
    return str(text.rstrip("\n").expandtabs().encode("ascii", "backslashreplace").decode())


def declaration_text(data: Data) -> str:
    return f"Declared: {', '.join(data['declared'])}. The episode is over."


def pairs(row: Mapping[str, object], but: str) -> str:
    return ", ".join([f"{name} {value}" for name, value in row.items() if name != but])


def beside_usual(row: Data, each: str = "{} %s (%s)", between: str = ", ") -> str:
    usual = row["usual"]
    figures: list[object] = [None] * (2 * len(usual))
    figures[::2], figures[1::2] = map(row.get, usual), usual.values()
    return _form(each, between, *usual) % _spelled(figures)


def _spelled(values: list[object]) -> tuple[str, ...]:
    """JSON spells a rounded figure as Python does, and several times as fast. No name holds a comma."""
    return tuple(orjson.dumps(values)[1:-1].replace(b'"', b"").decode().split(","))


@cache
def _form(each: str, between: str, *names: str) -> str:
    return between.join(map(each.format, names))


def age(seconds: int) -> str:
    for unit, length_s in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length_s:
            return f"{seconds // length_s} {unit}"
    return f"{seconds} seconds"
