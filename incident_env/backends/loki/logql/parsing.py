"""Reads a query."""

from incident_env.backends.forms import duration_ms, go_duration_s
from incident_env.backends.loki.logql import quantities
from incident_env.backends.loki.logql.pipelines import PipelineParser
from incident_env.backends.loki.logql.ranges import OF_LINES, OF_VALUES, UNGROUPED
from incident_env.backends.loki.logql.stages import Logs
from incident_env.backends.loki.logql.syntax import (
    Aggregation,
    Binary,
    Constant,
    Node,
    OverTime,
    Relabelled,
    Unwrap,
)
from incident_env.backends.loki.logql.tokens import END, NAME, NUMBER, QUANTITY
from incident_env.backends.promql import syntax as promql
from incident_env.backends.promql.limits import MAX_DAYS, TOO_LONG
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.statistics import STATISTICS
from incident_env.backends.promql.values import ParseError

_SETS = ("or", "and", "unless")
_BY_PRECEDENCE = (("or",), ("and", "unless"), ("==", "!=", ">", ">=", "<", "<="), "+-", "*/%", "^")
_PRECEDENCE = {sign: level for level, signs in enumerate(_BY_PRECEDENCE) for sign in signs}
_ALL_IN_ONE = promql.Grouping((), True)


def parse(text: str) -> Logs | Node:
    parser = _Parser(text)
    query = parser.logs() if text.lstrip("( \t\r\n").startswith("{") else parser.expression()
    if parser.tokens.peek().kind != END:
        raise parser.tokens.unexpected()
    return query


def parse_selector(text: str) -> tuple[Matcher, ...]:
    parser = _Parser(text)
    matchers = parser.selector(may_match_all=True)
    if parser.tokens.peek().kind != END:
        raise ParseError("only label matchers are supported")
    return matchers


class _Parser(PipelineParser):
    def logs(self) -> Logs:
        if not self.tokens.take("("):
            return Logs(self.selector(), tuple(self.stages()))
        self.count()
        logs = self.logs()
        self.tokens.expect(")")
        return logs

    def expression(self, least: int = 0) -> Node:
        """With the operators of at least some precedence."""
        tokens, node = self.tokens, self._operand()
        while (level := _PRECEDENCE.get(sign := tokens.peek().text, -1)) >= least:
            tokens.take(sign)
            self.count()
            how = self._matching(promql.Binary(sign, 0.0, 0.0, bool(tokens.take("bool"))))
            node = Binary(node, self.expression(level + (sign != "^")), how)
            if sign in _SETS and (isinstance(node.left, float) or isinstance(node.right, float)):
                raise ParseError(f"parse error : unexpected literal in logical/set binary operation ({sign})")
        return node

    def _matching(self, how: promql.Binary) -> promql.Binary:
        if word := self.tokens.take("on", "ignoring"):
            how = how._replace(matching=promql.Grouping(self._names(), word == "on"))
            if side := self.tokens.take("group_left", "group_right"):
                copied = self._names() if self.tokens.peek().kind == "(" else ()
                how = how._replace(many="left" if side == "group_left" else "right", copied=copied)
        return how

    def _names(self) -> tuple[str, ...]:
        tokens = self.tokens
        tokens.expect("(")
        names = () if tokens.peek().kind == ")" else tuple(self.listed(lambda: tokens.expect(NAME)))
        tokens.expect(")")
        return names

    def _grouping(self) -> promql.Grouping | None:
        word = self.tokens.take("by", "without")
        return promql.Grouping(self._names(), word == "by") if word else None

    def _operand(self) -> Node:
        tokens = self.tokens
        if tokens.peek().kind in (NUMBER, "-", "+"):
            return float(tokens.take("-", "+") + tokens.expect(NUMBER))
        self.count()
        if function := tokens.take(*OF_LINES, *OF_VALUES):
            return self._over_time(function)
        if operator := tokens.take(*STATISTICS, "topk", "bottomk", "sort", "sort_desc"):
            return self._aggregation(operator)
        word = tokens.take("vector", "label_replace")
        if not tokens.take("("):
            raise tokens.unexpected()
        node = Constant(float(tokens.expect(NUMBER))) if word == "vector" else self.expression()
        if word == "label_replace":
            node = Relabelled(node, tuple((tokens.expect(","), tokens.string())[1] for _ in range(4)))
        tokens.expect(")")
        return node

    def _aggregation(self, operator: str) -> Aggregation:
        tokens, grouping, count = self.tokens, self._grouping(), None
        tokens.expect("(")
        if operator in ("topk", "bottomk"):
            if tokens.peek().kind != NUMBER:
                raise ParseError(f"parse error : parameter required for operation {operator}")
            if not (text := tokens.expect(NUMBER)).isdigit() or not 0 < (count := int(text)) < 2**31:
                raise ParseError(
                    f"parse error : invalid parameter (must be greater than 0) {operator}({text}"
                )
            tokens.expect(",")
        inner = self.expression()
        tokens.expect(")")
        return Aggregation(operator, inner, count, grouping or self._grouping() or _ALL_IN_ONE)

    def _over_time(self, function: str) -> OverTime:
        tokens, share = self.tokens, 0.0
        tokens.expect("(")
        if function == "quantile_over_time":
            share, _ = float(tokens.expect(NUMBER)), tokens.expect(",")
        logs, unwrap, (range_ms, offset_ms) = self._log_range()
        tokens.expect(")")
        if function not in (OF_VALUES if unwrap else OF_LINES):
            raise ParseError(
                f"parse error : invalid aggregation {function} with{'out' * (not unwrap)} unwrap"
            )
        if (grouping := self._grouping()) and function in UNGROUPED:
            raise ParseError(f"parse error : grouping not allowed for {function} aggregation")
        return OverTime(function, logs, range_ms, offset_ms, unwrap, share, grouping)

    def _log_range(self) -> tuple[Logs, Unwrap | None, tuple[int, int]]:
        """The range comes after the selector or after all else, and parentheses may be around either."""
        tokens, opened = self.tokens, 0
        while tokens.take("("):
            opened += 1
        matchers, stages, unwrap, window = self.selector(), [], None, None
        while True:
            if not unwrap:
                stages += self.stages()
                unwrap = self._unwrap()
            if not window and tokens.peek().kind == "[":
                window = self._window()
            elif opened:
                opened -= len(tokens.expect(")"))
            elif window:
                return Logs(matchers, tuple(stages)), unwrap, window
            else:
                raise tokens.unexpected("RANGE")

    def _unwrap(self) -> Unwrap | None:
        tokens, filters = self.tokens, []
        if not tokens.take("|"):
            return None
        tokens.take("unwrap")
        label, read = tokens.expect(NAME), quantities.UNWRAPPERS[""]
        if label in quantities.UNWRAPPERS and tokens.take("("):
            read, label, _ = quantities.UNWRAPPERS[label], tokens.expect(NAME), tokens.expect(")")
        while tokens.take("|"):
            self.count()
            filters.append(self.label_filter())
        return Unwrap(label, read, tuple(filters))

    def _window(self) -> tuple[int, int]:
        tokens = self.tokens
        _, range_ms, _ = tokens.expect("["), self._duration_ms(), tokens.expect("]")
        if not range_ms:
            raise ParseError("parse error : a range must be longer than 0")
        if not tokens.take("offset"):
            return range_ms, 0
        return range_ms, (-1 if tokens.take("-") else 1) * self._duration_ms()

    def _duration_ms(self) -> int:
        text = self.tokens.expect(QUANTITY)
        if (length_ms := duration_ms(text)) is None:
            if (length_s := go_duration_s(text)) is None:
                raise ParseError(f'parse error : not a valid duration string: "{text}"')
            length_ms = round(1000 * length_s)
        if length_ms > MAX_DAYS * 86_400_000:
            raise ParseError(f"parse error : {TOO_LONG}")
        return length_ms
