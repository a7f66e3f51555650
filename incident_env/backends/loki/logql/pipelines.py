"""Reads a selector and the stages after it."""

from collections.abc import Callable
from typing import TypeVar

from incident_env.backends.loki.logql import extraction, filters, formatting, quantities
from incident_env.backends.loki.logql.filters import COMPARISONS, Test
from incident_env.backends.loki.logql.limits import MAX_STAGES
from incident_env.backends.loki.logql.stages import Stage
from incident_env.backends.loki.logql.templates import Template
from incident_env.backends.loki.logql.tokens import FLAG, NAME, NUMBER, QUANTITY, STRING, Tokens
from incident_env.backends.promql.limits import MAX_NESTING, MAX_QUERY_CHARS
from incident_env.backends.promql.matchers import Matcher
from incident_env.backends.promql.values import ParseError

_Item = TypeVar("_Item")

_MATCHES = ("=", "!=", "=~", "!~")
_LINE_FILTERS = ("|=", "!=", "|~", "!~", "|>", "!>")
_MATCHES_ALL = (
    "parse error : queries require at least one regexp or equality matcher that does not have an"
    ' empty-compatible value. For instance, app=~".*" does not meet this requirement, but app=~".+" will'
)


class PipelineParser:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_QUERY_CHARS:
            raise ParseError(f"parse error : input size too long ({len(text)} > {MAX_QUERY_CHARS})")
        self.tokens, self._parts = Tokens(text.encode(errors="replace").decode()), 0

    def count(self, depth: int = 0) -> None:
        """One more stage, filter or operator, at some depth of parentheses."""
        self._parts += 1
        if self._parts > MAX_STAGES or depth > MAX_NESTING:
            raise ParseError(f"parse error : too many stages and operators: the limit is {MAX_STAGES}")

    def listed(self, read: Callable[[], _Item]) -> list[_Item]:
        items = [read()]
        while self.tokens.take(","):
            items.append(read())
        return items

    def selector(self, *, may_match_all: bool = False) -> tuple[Matcher, ...]:
        self.tokens.expect("{")
        matchers = () if self.tokens.peek().kind == "}" else tuple(self.listed(self._matcher))
        self.tokens.expect("}")
        if not may_match_all and all(each.negated or each.accepts("") for each in matchers):
            raise ParseError(_MATCHES_ALL)
        return matchers

    def stages(self) -> list[Stage]:
        """Up to any `unwrap`."""
        tokens, stages = self.tokens, []
        while True:
            if sign := tokens.take(*_LINE_FILTERS):
                stages.append(self._line_filter(sign))
            elif tokens.peek().kind == "|" and tokens.peek(1).text != "unwrap":
                tokens.take("|")
                stages.append(self._stage())
            else:
                return stages

    def label_filter(self) -> Stage:
        return filters.label_filter(self._either())

    def _matcher(self) -> Matcher:
        name, sign, value = self.tokens.expect(NAME), self.tokens.expect(*_MATCHES), self.tokens.string()
        if "~" in sign:
            self.count()
            filters.regex_of(value)
        return Matcher(name, value, "~" in sign, "!" in sign)

    def _line_filter(self, sign: str) -> Stage:
        texts = [self.tokens.string()]
        self.count()
        while self.tokens.peek().text == "or" and self.tokens.peek(1).kind == STRING:
            self.tokens.take("or")
            self.count()
            texts.append(self.tokens.string())
        return filters.line_filter(sign, texts)

    def _stage(self) -> Stage:
        tokens = self.tokens
        self.count()
        readers: dict[str, Callable[[], Stage]] = {
            "json": lambda: extraction.json_fields(self._wanted()),
            "logfmt": self._logfmt,
            "regexp": lambda: extraction.regexp(tokens.string()),
            "pattern": lambda: extraction.pattern(tokens.string()),
            "line_format": lambda: formatting.line_format(Template(tokens.string())),
            "label_format": lambda: formatting.label_format(dict(self.listed(self._label_source))),
            "keep": lambda: formatting.choose_labels(self.listed(self._named_label), keep=True),
            "drop": lambda: formatting.choose_labels(self.listed(self._named_label), keep=False),
            "decolorize": formatting.decolorize,
        }
        if tokens.take("unpack"):
            raise ParseError("parse error : unpack is not supported, since no line here is packed")
        return readers.get(tokens.take(*readers), self.label_filter)()

    def _logfmt(self) -> Stage:
        flags = set()
        while self.tokens.peek().kind == FLAG:
            flags.add(self.tokens.expect(FLAG))
        return extraction.logfmt(
            self._wanted(), strict="--strict" in flags, keep_empty="--keep-empty" in flags
        )

    def _wanted(self) -> dict[str, str]:
        def one() -> tuple[str, str]:
            name = self.tokens.expect(NAME)
            return name, self.tokens.string() if self.tokens.take("=") else name

        return dict(self.listed(one)) if self.tokens.peek().kind == NAME else {}

    def _label_source(self) -> tuple[str, str | Template]:
        tokens = self.tokens
        name, _ = tokens.expect(NAME), tokens.expect("=")
        return name, Template(tokens.string()) if tokens.peek().kind == STRING else tokens.expect(
            NAME, STRING
        )

    def _named_label(self) -> tuple[str, Test | None]:
        if self.tokens.peek(1).kind not in _MATCHES:
            return self.tokens.expect(NAME), None
        matcher = self._matcher()
        return matcher.name, filters.matches(matcher)

    def _either(self) -> Test:
        test = self._both()
        while self.tokens.take("or"):
            self.count()
            test = filters.either(test, self._both())
        return test

    def _both(self) -> Test:
        tokens, test = self.tokens, self._test()
        while tokens.take("and", ",") or (tokens.peek().kind == NAME and tokens.peek().text != "or"):
            self.count()
            test = filters.both(test, self._test())
        return test

    def _test(self) -> Test:
        tokens = self.tokens
        if tokens.take("("):
            self.count()
            test = self._either()
            tokens.expect(")")
            return test
        if tokens.peek(1).kind in _MATCHES and tokens.peek(2).kind == STRING:
            return filters.matches(self._matcher())
        name, sign, minus = tokens.expect(NAME), tokens.expect(*COMPARISONS), tokens.take("-")
        is_number, bound = tokens.peek().kind == NUMBER, minus + tokens.expect(NUMBER, QUANTITY)
        for read in (quantities.number,) if is_number else (quantities.seconds, quantities.size):
            try:
                return filters.compares(name, sign, read(bound), read)
            except ValueError:
                continue
        raise ParseError(f'parse error : "{bound}" is neither a duration nor a size')
