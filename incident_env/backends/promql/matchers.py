"""Label matchers, and regular expressions that run in linear time."""

from functools import lru_cache
from typing import Any, NamedTuple

from incident_env.backends.promql.limits import MAX_PATTERN_BYTES, MAX_PATTERN_CHARS
from incident_env.backends.promql.values import ParseError
from incident_env.backends.regex import BadPattern, compile_pattern


class Matcher(NamedTuple):
    name: str
    value: str
    is_pattern: bool = False
    negated: bool = False

    def accepts(self, value: str) -> bool:
        """A label that is missing counts as an empty one."""
        return (_fits(self.value, value) if self.is_pattern else value == self.value) != self.negated


@lru_cache(maxsize=128)
def compiled(pattern: str) -> Any:
    if len(pattern) > MAX_PATTERN_CHARS:
        raise ParseError(f"regular expression is too long: the limit is {MAX_PATTERN_CHARS} characters")
    try:
        return compile_pattern(pattern, MAX_PATTERN_BYTES)
    except BadPattern as error:
        reason = str(error)
    if "too large" in reason:
        raise ParseError(f"regular expression is too costly: the limit is {MAX_PATTERN_BYTES} bytes compiled")
    raise ParseError(f"error parsing regexp: {reason}")


@lru_cache(maxsize=8192)
def _fits(pattern: str, value: str) -> bool:
    return compiled(pattern).fullmatch(value) is not None
