"""A query's tokens, and a cursor over them."""

import re
from typing import NamedTuple

from incident_env.backends.promql.values import ParseError

STRING, NUMBER, QUANTITY, NAME, FLAG, END = "STRING", "NUMBER", "DURATION", "IDENTIFIER", "FLAG", "$end"

_TOKEN = re.compile(
    r"""(?P<space>\s++|\#[^\n]*+)
    |(?P<STRING>"(?:[^"\\\n]|\\.)*+"|`[^`]*+`)
    |(?P<NUMBER>(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?![\wµ]))
    |(?P<DURATION>\.?\d[\w.µ]*+)
    |(?P<IDENTIFIER>[a-zA-Z_]\w*+)
    |(?P<FLAG>--(?:strict|keep-empty))
    |(?P<sign>\|[=~>]|![=~>]|=[=~]|[<>]=|[^"`])""",
    re.VERBOSE | re.ASCII,
)
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u((?![dD][89a-fA-F])[0-9a-fA-F]{4})|(.))")
_ESCAPED = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))


class Token(NamedTuple):
    kind: str  # A sign is its own kind.
    text: str
    place: int


def unquoted(literal: str) -> str:
    """As Go reads a string. Raises `ValueError` for an escape that Go lacks."""

    def meant(found: re.Match[str]) -> str:
        if found[3] and found[3] not in _ESCAPED:
            raise ValueError("invalid char escape")
        return _ESCAPED[found[3]] if found[3] else chr(int(found[1] or found[2], 16))

    return literal[1:-1] if literal[0] == "`" else _ESCAPE.sub(meant, literal[1:-1])


class Tokens:
    def __init__(self, text: str) -> None:
        self._text, self._tokens, self._next = text, list[Token](), 0
        place = 0
        while place < len(text):
            if not (found := _TOKEN.match(text, place)):
                raise self._error(place, "literal not terminated")
            if found.lastgroup != "space":
                kind = found[0] if found.lastgroup == "sign" else str(found.lastgroup)
                self._tokens.append(Token(kind, found[0], place))
            place = found.end()
        self._tokens += [Token(END, "", place)] * 2

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._next + ahead]

    def take(self, *texts: str) -> str:
        """The next token if it is one of these signs or words, and otherwise nothing."""
        if (text := self.peek().text) not in texts:
            return ""
        self._next += 1
        return text

    def expect(self, *wanted: str) -> str:
        """The text of the next token, which must be of one of these kinds."""
        if (token := self.peek()).kind not in wanted:
            raise self.unexpected(*wanted)
        self._next += token.kind != END
        return token.text

    def string(self) -> str:
        place = self.peek().place
        try:
            return unquoted(self.expect(STRING))
        except ValueError as error:
            raise self._error(place, str(error)) from None

    def unexpected(self, *wanted: str) -> ParseError:
        token, expecting = self.peek(), f", expecting {' or '.join(wanted)}" if wanted else ""
        return self._error(token.place, f"syntax error: unexpected {token.kind}{expecting}")

    def _error(self, place: int, reason: str) -> ParseError:
        line, column = self._text.count("\n", 0, place) + 1, place - self._text.rfind("\n", 0, place)
        return ParseError(f"parse error at line {line}, col {column}: {reason}")
