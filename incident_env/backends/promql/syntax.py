"""A query's tree. Unlike the parser's own, it never changes, and reading it copies nothing."""

from typing import Literal, NamedTuple

from incident_env.backends.promql.matchers import Matcher


class Shift(NamedTuple):
    """The `offset` and `@` modifiers."""

    offset_ms: int = 0
    at_ms: int | Literal["start", "end"] | None = None


class Selector(NamedTuple):
    matchers: tuple[Matcher, ...]
    shift: Shift


class Range(NamedTuple):
    selector: Selector
    range_ms: int


class Subquery(NamedTuple):
    inner: "Node"
    range_ms: int
    step_ms: int | None
    shift: Shift


class Call(NamedTuple):
    function: str
    arguments: "tuple[Node, ...]"


class Grouping(NamedTuple):
    """`by` and `on` keep the names, and `without` and `ignoring` keep the others."""

    names: tuple[str, ...]
    keeps: bool


class Aggregation(NamedTuple):
    operator: str
    inner: "Node"
    parameter: "Node | None"
    grouping: Grouping


class Binary(NamedTuple):
    operator: str
    left: "Node"
    right: "Node"
    as_bool: bool = False
    matching: Grouping = Grouping((), False)
    many: Literal["left", "right"] | None = None
    copied: tuple[str, ...] = ()  # labels, from the side that is not `many`


Node = float | str | Selector | Range | Subquery | Call | Aggregation | Binary
