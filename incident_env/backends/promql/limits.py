"""What a query may cost. Each limit is checked before the work that it bounds is done."""

from incident_env.backends.promql.values import QueryError

MAX_QUERY_CHARS = 4096
MAX_NESTING = 32  # of parentheses
MAX_OPERATORS = 64
MAX_PATTERNS = 32  # regular expressions in a query
MAX_PATTERN_CHARS = 1024
MAX_PATTERN_BYTES = 1 << 18  # once it is compiled
MAX_LABEL_CHARS = 1024  # of a value that a query makes
MAX_DAYS = 366  # of a range, a step or an offset
MAX_STEPS = 11_000
MAX_SAMPLES = 10_000_000  # read or computed, over all parts of a query
SAMPLES_PER_SERIES = 50  # what handling its labels counts as, each time

TOO_LONG = f"duration is too long: the limit is {MAX_DAYS} days"


class Budget:
    """The samples that one request may still go through."""

    def __init__(self) -> None:
        self._left = MAX_SAMPLES

    def spend(self, series: int, samples_each: int) -> None:
        self._left -= series * (samples_each + SAMPLES_PER_SERIES)
        if self._left < 0:
            raise QueryError(
                "query processing would load too many samples into memory in query execution"
                f" (the limit is {MAX_SAMPLES:,})"
            )
