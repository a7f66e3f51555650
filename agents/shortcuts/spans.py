"""Blaming the deepest failing span, which is half an investigation."""

from collections import Counter, defaultdict

from ..runbook.readings import Data
from .blame import Blame
from .script import Steps

EXPLAINS = 0.5  # the share of its parent's lost time that makes a span the slow one


class DeepestSpan(Blame):
    """Each trace through the alerting service has one vote."""

    def suspect(self) -> Steps[str]:
        if not self.can("read_traces"):
            return self.behind_entry[0]
        traces = defaultdict(list)
        for span in (yield from self.look("read_traces", self.entry))["spans"]:
            traces[span["trace_id"]].append(span)
        votes = Counter(map(deepest_service, traces.values()))
        return max(self.behind_entry, key=votes.__getitem__)


def deepest_service(trace: list[Data]) -> str:
    """Descends from the root, so a failure that the request survived is passed over."""
    span = trace[0]
    while child := _culprit(span, [each for each in trace if each["parent_span"] == span["span_id"]]):
        span = child
    never_arrived = span["parent_span"] and span["caller_ms"] is None  # its operation is "call SERVICE ..."
    return str(span["operation"].split()[1] if never_arrived else span["service"])


def _culprit(span: Data, children: list[Data]) -> Data | None:
    if not children:
        return None
    last = children[-1]  # a failed call is the last that its request makes
    if span["error"] and (last["error"] or last["timed_out"]):
        return last
    slowest = max(children, key=_lost_ms)
    own_lost_ms = span["duration_ms"] - span["usual_ms"]
    is_slow = own_lost_ms > span["usual_ms"]
    return slowest if is_slow and _lost_ms(slowest) > EXPLAINS * own_lost_ms else None


def _lost_ms(span: Data) -> float:
    return float(span["calls"] * ((span["caller_ms"] or span["duration_ms"]) - span["usual_ms"]))
