"""What traces say about one service: which of its calls ends its requests, or takes their time."""

from collections import Counter, defaultdict

from .readings import Data

EXPLAINS = 0.5  # the share of its parent's lost time that makes a span the slow one


def callee_of(span: Data) -> str:
    """A call that left no span at its callee is reported by its caller, as "call SERVICE OPERATION"."""
    return str(span["operation"].split()[1] if is_hearsay(span) else span["service"])


def is_hearsay(span: Data) -> bool:
    return bool(span["parent_span"]) and span["caller_ms"] is None


def seen_ms(span: Data) -> float:
    """Its time as its caller saw it."""
    return float(span["caller_ms"] or span["duration_ms"])


def children_of(spans: list[Data]) -> defaultdict[tuple[str, str], list[Data]]:
    children = defaultdict(list)
    for span in spans:
        children[span["trace_id"], span["parent_span"]].append(span)
    return children


def requests_of(spans: list[Data], service: str) -> list[tuple[Data, list[Data]]]:
    """Each of the service's own spans, with its children."""
    children = children_of(spans)
    own = (span for span in spans if span["service"] == service and not is_hearsay(span))
    return [(span, children[span["trace_id"], span["span_id"]]) for span in own]


def waited_for(span: Data, children: list[Data]) -> list[Data]:
    """A call that outlasts its request was made in the background."""
    return [child for child in children if seen_ms(child) <= span["duration_ms"] + 1]


def culprit(span: Data, children: list[Data]) -> Data | None:
    """The child that accounts for a span's failure or delay. A failure that the request survived does not."""
    if not (children := waited_for(span, children)):
        return None
    last = children[-1]  # a failed call is the last that its request makes
    if span["error"] and (last["error"] or last["timed_out"]):
        return last
    slowest = max(children, key=_lost_ms)
    own_lost_ms = span["duration_ms"] - span["usual_ms"]
    is_slow = own_lost_ms > span["usual_ms"]
    return slowest if is_slow and _lost_ms(slowest) > EXPLAINS * own_lost_ms else None


def culprits(spans: list[Data], service: str) -> list[Data]:
    """The calls that account for the service's trouble, to whichever callee does so most often."""
    found = [child for span, calls in requests_of(spans, service) if (child := culprit(span, calls))]
    votes = Counter(map(callee_of, found))
    return [span for span in found if callee_of(span) == votes.most_common(1)[0][0]]


def survived(spans: list[Data], service: str) -> set[str]:
    """The callees whose failure a request of the service is seen to outlive."""
    return {
        callee_of(child)
        for span, calls in requests_of(spans, service)
        for child in calls
        if child["timed_out"] or child["error"]
        if not (span["error"] and child in waited_for(span, calls)[-1:])
    }


def last_called(spans: list[Data], service: str) -> list[str]:
    """Whose answers the service's failed requests had just been given."""
    failed = [waited_for(span, calls) for span, calls in requests_of(spans, service) if span["error"]]
    return list(dict.fromkeys(callee_of(calls[-1]) for calls in failed if calls))


def as_call(spans: list[Data]) -> Data:
    """Some spans of one callee, in the shape of a dashboard's figures for that call."""
    return {
        "service": callee_of(spans[0]),
        "error_rate": sum(span["error"] or span["timed_out"] for span in spans) / len(spans),
        "latency_ms": sum(map(seen_ms, spans)) / len(spans),
        "usual": {"error_rate": 0.0, "latency_ms": spans[0]["usual_ms"] + 0.4},
    }


def _lost_ms(span: Data) -> float:
    return float(span["calls"] * (seen_ms(span) - span["usual_ms"]))
