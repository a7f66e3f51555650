"""Reads a query with `promql-parser`, and refuses by name what cannot be evaluated."""

import re
from datetime import timedelta
from functools import lru_cache
from string import digits
from typing import Any

from incident_env.backends.promql import syntax
from incident_env.backends.promql.aggregation import AGGREGATIONS
from incident_env.backends.promql.functions import FUNCTION_NAMES
from incident_env.backends.promql.labelling import LABEL_NAME
from incident_env.backends.promql.limits import MAX_DAYS, TOO_LONG
from incident_env.backends.promql.matchers import Matcher, compiled
from incident_env.backends.promql.screening import screened
from incident_env.backends.promql.values import NAME, ParseError

_SET_ASIDE = re.compile(r"""(?<=["'])\d+(?=["'])""")
_UNCHECKED = ("exp", "ln", "log2", "log10")  # the parser lets these take Inf, NaN or 0 for a vector
_MILLISECOND = timedelta(milliseconds=1)


@lru_cache(maxsize=256)
def parse(query: str) -> syntax.Node:
    import promql_parser

    outline, texts = screened(query)
    try:
        return _Reader(texts).read(promql_parser.parse(outline))
    except OverflowError:
        raise ParseError(TOO_LONG) from None
    except ValueError as error:
        raise ParseError(_complaint(str(error), outline, texts)) from None


def _complaint(message: str, outline: str, texts: list[str]) -> str:
    """The parser is vague about the commonest mistake: matchers whose braces curl has eaten."""
    if message.startswith("number too large"):
        return TOO_LONG
    if message == "invalid promql query":
        bare = re.search(r"(?<![=!<>])=(?![=~])|[=!]~", re.sub(r"\{[^{}]*+\}", "", outline))
        return f'unexpected "{bare[0][0]}"' if bare else "unexpected or missing token"
    numbered = {str(number): text for number, text in enumerate(texts)}
    return _SET_ASIDE.sub(lambda number: numbered.get(number[0], number[0]), message)


def _lacking(what: str) -> ParseError:
    return ParseError(f"{what} is not supported by this server")


def _ms(duration: timedelta | None) -> int:
    if duration is not None and abs(duration) > timedelta(MAX_DAYS):
        raise ParseError(TOO_LONG)
    return (duration or timedelta()) // _MILLISECOND


def _span_ms(duration: timedelta) -> int:
    if _ms(duration) <= 0:
        raise ParseError("duration must be greater than 0")
    return _ms(duration)


def _variant(member: object) -> str:
    """The name of a member of one of the parser's enumerations."""
    return str(member).rpartition(".")[2]


def _names(names: list[str] | None) -> tuple[str, ...]:
    if not all(map(LABEL_NAME.fullmatch, names or ())):
        raise _lacking("a quoted label name")
    return tuple(names or ())


def _grouping(modifier: Any) -> syntax.Grouping:
    return syntax.Grouping(_names(modifier.labels), _variant(modifier.type) in ("By", "Include"))


def _shift(expression: Any) -> syntax.Shift:
    offset_ms, at = _ms(expression.offset), expression.at
    if at is None:
        return syntax.Shift(offset_ms)
    if at.at is None:
        return syntax.Shift(offset_ms, "start" if _variant(at.type) == "Start" else "end")
    return syntax.Shift(offset_ms, round(at.at.timestamp() * 1000))


class _Reader:
    def __init__(self, texts: list[str]) -> None:
        self._texts = texts

    def read(self, expression: Any) -> syntax.Node:
        match type(expression).__name__:
            case "NumberLiteral":
                return float(expression.val)
            case "StringLiteral":
                return self._texts[int(expression.val)]
            case "ParenExpr":
                return self.read(expression.expr)
            case "UnaryExpr":
                return syntax.Binary("*", -1.0, self._operand(expression.expr))
            case "VectorSelector":
                return self._selector(expression)
            case "MatrixSelector":
                return syntax.Range(self._selector(expression.vector_selector), _span_ms(expression.range))
            case "SubqueryExpr":
                return self._subquery(expression)
            case "Call":
                return self._call(expression)
            case "AggregateExpr":
                return self._aggregation(expression)
        return self._binary(expression)

    def _operand(self, expression: Any) -> syntax.Node:
        node = self.read(expression)
        if isinstance(node, str | syntax.Range | syntax.Subquery):
            raise ParseError("unary expression only allowed on expressions of type scalar or instant vector")
        return node

    def _selector(self, selector: Any) -> syntax.Selector:
        if selector.matchers.or_matchers:
            raise _lacking('"or" between label matchers')
        matchers = [Matcher(NAME, selector.name)] if selector.name else []
        matchers += map(self._matcher, selector.matchers.matchers)
        if all(matcher.accepts("") for matcher in matchers):
            raise ParseError("vector selector must contain at least one non-empty matcher")
        return syntax.Selector(tuple(matchers), _shift(selector))

    def _matcher(self, matcher: Any) -> Matcher:
        operator = matcher.value.rstrip(digits)
        value = self._texts[int(matcher.value.removeprefix(operator))]
        if "~" in operator:
            compiled(value)
        return Matcher(_names([matcher.name])[0], value, "~" in operator, "!" in operator)

    def _subquery(self, subquery: Any) -> syntax.Subquery:
        step_ms = None if subquery.step is None else _span_ms(subquery.step)
        return syntax.Subquery(self.read(subquery.expr), _span_ms(subquery.range), step_ms, _shift(subquery))

    def _call(self, call: Any) -> syntax.Call:
        name = call.func.name
        if name not in FUNCTION_NAMES:
            raise _lacking(f'function "{name}"')
        arguments = tuple(map(self.read, call.args))
        if name in _UNCHECKED and isinstance(arguments[0], float):
            raise ParseError(f"expected type vector in call to function '{name}', got scalar")
        return syntax.Call(name, arguments)

    def _aggregation(self, aggregation: Any) -> syntax.Aggregation:
        operator, parameter, modifier = str(aggregation.op), aggregation.param, aggregation.modifier
        if operator not in AGGREGATIONS:
            raise _lacking(f'aggregation "{operator}"')
        return syntax.Aggregation(
            operator,
            self.read(aggregation.expr),
            None if parameter is None else self.read(parameter),
            syntax.Grouping((), True) if modifier is None else _grouping(modifier),
        )

    def _binary(self, binary: Any) -> syntax.Binary:
        node = syntax.Binary(str(binary.op), self.read(binary.lhs), self.read(binary.rhs))
        if (modifier := binary.modifier) is None:
            return node
        if modifier.fill_values.lhs is not None or modifier.fill_values.rhs is not None:
            raise _lacking('modifier "fill"')
        cardinality = _variant(modifier.card)
        return node._replace(
            as_bool=modifier.return_bool,
            matching=node.matching if modifier.matching is None else _grouping(modifier.matching),
            many="left" if cardinality == "ManyToOne" else "right" if cardinality == "OneToMany" else None,
            copied=_names(modifier.group_labels),
        )
