"""Blaming the deepest failing span, which is half an investigation."""

from collections import Counter

from ..runbook import tracing
from ..runbook.console import Steps
from ..runbook.readings import Data
from .blame import Blame


class DeepestSpan(Blame):
    """Each trace through the alerting service has one vote."""

    def suspect(self) -> Steps[str]:
        if not self.console.can("read_traces"):
            return self.behind_entry[0]
        spans = (yield from self.look("read_traces", self.entry))["spans"]
        votes = Counter(deepest_service(span, spans) for span in spans if not span["parent_span"])
        return max(self.behind_entry, key=votes.__getitem__)


def deepest_service(root: Data, spans: list[Data]) -> str:
    """Descends from the root, so a failure that the request survived is passed over."""
    children, span = tracing.children_of(spans), root
    while child := tracing.culprit(span, children[span["trace_id"], span["span_id"]]):
        span = child
    return tracing.callee_of(span)
