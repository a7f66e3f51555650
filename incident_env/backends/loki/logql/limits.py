"""What a query may cost. Work is counted in PromQL's samples, so a command has one budget for both."""

from incident_env.backends.promql.limits import MAX_SAMPLES, Budget
from incident_env.backends.promql.values import QueryError

MAX_ENTRIES = 5000  # in an answer
MAX_SERIES = 10_000
MAX_STAGES = 32  # in a query, where each filter of a label counts as one
MAX_LINE_CHARS = 16_384  # of a text that a query makes
LINE_SAMPLES = 25  # what putting a line into words counts as

_COUNTED_SAMPLES = 40  # all that drawing a line and counting it come to
_TOO_MUCH = (
    f"the query would read too many bytes (limit: about {MAX_SAMPLES // _COUNTED_SAMPLES:,} lines for a"
    " request or a command); consider adding more specific stream selectors or reduce the time"
    " range of the query"
)


class Meter(Budget):
    """A budget that runs out in Loki's words."""

    def spend(self, series: int, samples_each: int) -> None:
        try:
            super().spend(series, samples_each)
        except QueryError:
            raise QueryError(_TOO_MUCH) from None

    def work(self, samples: float) -> None:
        self.spend(1, int(samples))

    def expect(self, samples: float) -> None:
        """Refuse at once what is bound to be too much."""
        if samples > self._left:
            raise QueryError(_TOO_MUCH)


def check_length(chars: int) -> None:
    if chars > MAX_LINE_CHARS:
        raise QueryError(f"a formatted text is too long: the limit is {MAX_LINE_CHARS:,} characters")
