"""The tree of a metric query. Its aggregations and operators are PromQL's, around parts of its own."""

from typing import NamedTuple

from incident_env.backends.loki.logql.quantities import Reader
from incident_env.backends.loki.logql.stages import Logs, Stage
from incident_env.backends.promql import syntax as promql


class Unwrap(NamedTuple):
    label: str
    read: Reader
    filters: tuple[Stage, ...]


class OverTime(NamedTuple):
    function: str
    logs: Logs
    range_ms: int
    offset_ms: int
    unwrap: Unwrap | None
    share: float  # of a quantile
    grouping: promql.Grouping | None


class Aggregation(NamedTuple):
    operator: str
    inner: "Node"
    how_many: int | None  # of `topk` and `bottomk`
    grouping: promql.Grouping


class Binary(NamedTuple):
    left: "Node"
    right: "Node"
    how: promql.Binary  # whose own sides are not used


class Relabelled(NamedTuple):
    inner: "Node"
    arguments: tuple[str, ...]


class Constant(NamedTuple):
    """`vector(N)`."""

    value: float


Node = float | Constant | OverTime | Aggregation | Binary | Relabelled
