"""Evaluates a query at all of its times at once, as Prometheus 2 would at each."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from incident_env.backends.promql.aggregation import aggregate
from incident_env.backends.promql.functions import BUDGETED, PLAIN
from incident_env.backends.promql.limits import Budget
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.operators import operate
from incident_env.backends.promql.over_time import OVER_TIME
from incident_env.backends.promql.syntax import (
    Aggregation,
    Binary,
    Call,
    Node,
    Range,
    Selector,
    Shift,
    Subquery,
)
from incident_env.backends.promql.values import (
    NAME,
    NO_SOURCES,
    Integers,
    Labels,
    Samples,
    Scalar,
    Vector,
    anywhere,
    nameless,
    nothing,
)
from incident_env.backends.promql.windows import Windows

LOOKBACK_MS = 300_000
SUBQUERY_STEP_MS = 15_000  # where it names none

# The matching series at the scrapes from one time to another, and at the last scrape before those.
Storage = Callable[[tuple[Matcher, ...], int, int, Budget], Samples]


def evaluate(node: Node, storage: Storage, times_ms: Integers) -> Scalar | Vector | Samples | str:
    """A range or a subquery gives its samples, and is for one time only."""
    query = _Query(storage, Budget(), int(times_ms[0]), int(times_ms[-1]))
    with np.errstate(all="ignore"):
        if isinstance(node, Range | Subquery):
            (scrapes_ms, series), ends_ms = query.samples(node, times_ms)
            inside = scrapes_ms >= ends_ms[0] - node.range_ms
            return Samples(scrapes_ms, series._replace(present=series.present & inside).pruned())
        return node if isinstance(node, str) else query.value(node, times_ms)


class _Query(NamedTuple):
    """The parser has checked every type, which is what the casts rely on."""

    storage: Storage
    budget: Budget
    start_ms: int
    end_ms: int

    def value(self, node: Node, times_ms: Integers) -> Scalar | Vector:
        result: Scalar | Vector
        match node:
            case Selector():
                result = self._latest(node, times_ms)
            case Call():
                result = self._call(node, times_ms)
            case Binary():
                left, right = self.value(node.left, times_ms), self.value(node.right, times_ms)
                result = operate(node, left, right, self.budget)
            case Aggregation():
                parameter = None if node.parameter is None else self._argument(node.parameter, times_ms)
                inner = self._vector(node.inner, times_ms)
                result = aggregate(node, inner, cast(Scalar | str | None, parameter), self.budget)
            case _:
                result = Scalar(np.full(len(times_ms), node))
        self.budget.spend(len(result.labels) if isinstance(result, Vector) else 1, len(times_ms))
        return result

    def samples(self, node: Range | Subquery, times_ms: Integers) -> tuple[Samples, Integers]:
        """Enough for all the windows, and when each of those ends."""
        ends_ms = self._shifted(node.selector.shift if isinstance(node, Range) else node.shift, times_ms)
        start_ms, end_ms = int(ends_ms[0]) - node.range_ms, int(ends_ms[-1])
        if isinstance(node, Range):
            return self.storage(node.selector.matchers, start_ms, end_ms, self.budget), ends_ms
        step_ms = node.step_ms or SUBQUERY_STEP_MS
        self.budget.spend(1, (end_ms - start_ms) // step_ms)
        steps_ms = np.arange(start_ms + -start_ms % step_ms, end_ms + 1, step_ms)
        return Samples(steps_ms, self._vector(node.inner, steps_ms) if len(steps_ms) else nothing(0)), ends_ms

    def _vector(self, node: Node, times_ms: Integers) -> Vector:
        return cast(Vector, self.value(node, times_ms))

    def _argument(self, node: Node, times_ms: Integers) -> Scalar | Vector | str:
        return node if isinstance(node, str) else self.value(node, times_ms)

    def _shifted(self, shift: Shift, times_ms: Integers) -> Integers:
        if shift.at_ms is not None:
            at_ms = {"start": self.start_ms, "end": self.end_ms}.get(str(shift.at_ms), shift.at_ms)
            times_ms = np.full_like(times_ms, at_ms)
        return times_ms - shift.offset_ms

    def _latest(self, selector: Selector, times_ms: Integers, stamps: bool = False) -> Vector:
        """The samples of the last scrape before each time, or with `stamps` when that was."""
        times_ms = self._shifted(selector.shift, times_ms)
        scrapes_ms, series = self.storage(selector.matchers, int(times_ms[0]), int(times_ms[-1]), self.budget)
        if not series.labels:
            return nothing(len(times_ms))
        self.budget.spend(len(series.labels), len(times_ms))
        columns = scrapes_ms.searchsorted(times_ms, "right") - 1
        fresh = (columns >= 0) & (times_ms - scrapes_ms[columns] <= LOOKBACK_MS)
        values = np.broadcast_to(scrapes_ms / 1000, series.values.shape) if stamps else series.values
        present = series.present.take(columns, axis=1) & fresh
        return Vector(series.labels, series.sources, values.take(columns, axis=1), present).pruned()

    def _call(self, call: Call, times_ms: Integers) -> Scalar | Vector:
        name, arguments = call
        if name in OVER_TIME:
            return self._over_time(call, times_ms)
        if name == "time":
            return Scalar(times_ms / 1000)
        if name == "timestamp":
            return nameless(self._stamps(arguments[0], times_ms))
        if name in ("absent", "absent_over_time"):
            found = arguments[0] if name == "absent" else Call("last_over_time", arguments)
            missing = ~anywhere(self._vector(found, times_ms).present, 0)[None]
            return Vector([_asked_for(arguments[0])], [NO_SOURCES], np.ones(missing.shape), missing).pruned()
        values = [self._argument(argument, times_ms) for argument in arguments]
        return PLAIN[name](*values) if name in PLAIN else BUDGETED[name](self.budget, *values)

    def _stamps(self, node: Node, times_ms: Integers) -> Vector:
        if isinstance(node, Selector):
            return self._latest(node, times_ms, stamps=True)
        vector = self._vector(node, times_ms)
        return vector._replace(values=np.tile(times_ms / 1000, (len(vector.labels), 1)))

    def _over_time(self, call: Call, times_ms: Integers) -> Vector:
        ranged = next(each for each in call.arguments if isinstance(each, Range | Subquery))
        scalars: list[object] = [
            self.value(each, times_ms).values for each in call.arguments if each is not ranged
        ]
        samples, ends_ms = self.samples(ranged, times_ms)
        if not np.count_nonzero(samples.series.present):
            return nothing(len(times_ms))
        windows, function = Windows(samples, ends_ms, ranged.range_ms, self.budget), OVER_TIME[call.function]
        values = function.compute(windows, *scalars, *[times_ms] * (call.function == "predict_linear"))
        result = Vector(*samples.series[:2], values, windows.count >= function.fewest_samples).pruned()
        return result if call.function == "last_over_time" else nameless(result)


def _asked_for(node: Node) -> Labels:
    """The labels that a selector gives one value each."""
    selector = node.selector if isinstance(node, Range) else node
    matchers = selector.matchers if isinstance(selector, Selector) else ()
    mentions = Counter(matcher.name for matcher in matchers)
    return {
        name: value
        for name, value, is_pattern, negated in matchers
        if value and name != NAME and mentions[name] == 1 and not is_pattern and not negated
    }
