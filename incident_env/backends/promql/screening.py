"""Makes a query safe for the parser, whose native code recurses without limit and compiles any pattern."""

import re
from itertools import accumulate

from incident_env.backends.promql.limits import (
    MAX_NESTING,
    MAX_OPERATORS,
    MAX_PATTERNS,
    MAX_QUERY_CHARS,
)
from incident_env.backends.promql.values import ParseError

_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`|#[^\r\n]*|["'`]""")
_ESCAPE = re.compile(r"\\(?:([0-3][0-7]{2})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))", re.ASCII)
_ESCAPED = dict(zip("abfnrtv\\\"'", "\a\b\f\n\r\t\v\\\"'", strict=True))
_MATCHERS = re.compile(r"\{[^{}]*+\}")
_OPERATOR = re.compile(r"[-+*/%^<>\[]|[=!]=|and\b|or\b|unless\b|atan2\b", re.IGNORECASE)
_COMPARED = re.compile(r'(=~|!~|!=)\s*+"(?=\d++"\s*+[,}])')
_PARENTHESIS = re.compile(r"[()]")
_DURATION = r"(?:\d{1,9}(?:ms|[smhdwy]))++"
# The parser panics on a time that does not fit its types, so only the plain spellings reach it.
_TIMES = {
    re.compile(
        rf"\[(?!\s*+{_DURATION}\s*+(?::\s*+(?:{_DURATION}\s*+)?)?\])"
    ): "expected a range such as [5m]",
    re.compile(rf"\boffset\b[-+\s]*+(?=[\d.]|inf\b|nan\b)(?!{_DURATION}(?![\w.]))", re.IGNORECASE): (
        "expected an offset such as 5m"
    ),
    re.compile(r"@(?!\s*+(?:\d{1,11}+(?:\.\d++)?+(?![\w.])|start\b|end\b))", re.IGNORECASE): (
        "expected a Unix time, start() or end() after @"
    ),
}


def screened(query: str) -> tuple[str, list[str]]:
    """The query with a number in place of each string's text, and those texts.

    Every matcher becomes an equality, with its own operator before the number: `a=~"b.*"` is `a="=~0"`.
    """
    if len(query) > MAX_QUERY_CHARS:
        raise ParseError(f"query is too long: the limit is {MAX_QUERY_CHARS} characters")
    texts: list[str] = []

    def set_aside(token: re.Match[str]) -> str:
        if token[0][0] == "#":
            return " "
        texts.append(_text(token[0]))
        return f'"{len(texts) - 1}"'

    outline = _STRING_OR_COMMENT.sub(set_aside, query)
    if not outline.isascii():
        raise ParseError(f"unexpected character: {next(each for each in outline if not each.isascii())!r}")
    _check_size(outline)
    for pattern, complaint in _TIMES.items():
        if pattern.search(outline):
            raise ParseError(complaint)
    return _COMPARED.sub(r'="\1', outline), texts


def _check_size(outline: str) -> None:
    depths = accumulate(1 if each == "(" else -1 for each in _PARENTHESIS.findall(outline))
    if max(depths, default=0) > MAX_NESTING:
        raise ParseError(f"query is nested too deeply: the limit is {MAX_NESTING} levels")
    if len(_OPERATOR.findall(_MATCHERS.sub("", outline))) > MAX_OPERATORS:
        raise ParseError(f"query has too many operators and ranges: the limit is {MAX_OPERATORS}")
    if outline.count("~") > MAX_PATTERNS:
        raise ParseError(f"query has too many regular expressions: the limit is {MAX_PATTERNS}")


def _text(literal: str) -> str:
    if len(literal) == 1:
        raise ParseError("unterminated quoted string")
    try:
        text = literal[1:-1] if literal[0] == "`" else _ESCAPE.sub(_character, literal[1:-1])
        text.encode()
    except (ValueError, OverflowError):
        raise ParseError("invalid UTF-8 rune") from None
    return text


def _character(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter is None:
        return chr(int(octal, 8) if octal else int(hexadecimal[1:], 16))
    if letter not in _ESCAPED:
        raise ParseError(f"unknown escape sequence U+{ord(letter):04X} {letter!r}")
    return _ESCAPED[letter]
