"""The words of a command line: quotes, escapes and variables, as bash reads them."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from incident_env.shell.bash.screen import MAX_EXPANDED_CHARS

_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[?\d])|\{([A-Za-z_]\w*|[?\d])\})", re.ASCII)
_BARE = re.compile(r"""[^ \t\n|&;<>()'"\\$`]+""")
_PLAIN = re.compile(r"""[^ \t\n|&;<>()'"\\$`{]++(?=[ \t\n|&;<>()]|\Z)""")  # as most words are
_SPACES = re.compile(r"[ \t\n]+")
_IN_QUOTES = re.compile(r'[^"\\$`]+|"')
_ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.DOTALL)
_BRACES = re.compile(r"\{(?:[^{},]*+,[^{}]*+|-?\d+\.\.-?\d+|[a-z]\.\.[a-z])\}")
_ESCAPE = re.compile(r"\\([nt\\])")
_ANSI_ESCAPE = re.compile(r"""\\([nt\\'"])""")
_EXPANSIONS = {
    "$((": "arithmetic expansion",
    "$(": "command substitution",
    "`": "command substitution",
    "${": "parameter expansion other than ${NAME}",
}


class BadSyntax(Exception):
    """Bash would refuse it, or this shell lacks it."""


class Part(NamedTuple):
    text: str
    quoted: bool = False
    variable: bool = False  # if so, the text is its name


Word = tuple[Part, ...]


def unsupported(what: str) -> BadSyntax:
    return BadSyntax(f"{what} is not supported in this shell")


def read_word(text: str, at: int) -> tuple[Word, int]:
    """The word that starts at `at`, and where it ends."""
    if plain := _PLAIN.match(text, at):
        return (Part(plain[0]),), plain.end()
    parts: list[Part] = []
    while at < len(text) and text[at] not in " \t\n|&;<>()":
        if bare := _BARE.match(text, at):
            more, at = [Part(bare[0])], bare.end()
        elif text[at] == "\\":
            escaped = text[at + 1 : at + 2] or "\\"
            more, at = [] if escaped == "\n" else [Part(escaped, quoted=True)], at + 2
        elif text[at] == "'":
            end = text.find("'", at + 1)
            if end < 0:
                raise _unclosed("'")
            more, at = [Part(text[at + 1 : end], quoted=True)], end + 1
        elif text[at] == '"':
            more, at = read_quoted(text, at + 1, '"')
        elif ansi := _ANSI_QUOTED.match(text, at):
            more, at = [Part(_ANSI_ESCAPE.sub(_meant, ansi[1]), quoted=True)], ansi.end()
        else:
            part, at = _read_dollar(text, at, quoted=False)
            more = [part]
        parts += more
    if _BRACES.search("".join("_" if part.quoted or part.variable else part.text for part in parts)):
        raise unsupported("brace expansion (quote the word)")
    return tuple(parts), at


def read_quoted(text: str, at: int, closer: str = "") -> tuple[list[Part], int]:
    """Up to a closing double quote or, for a here-document, to the end."""
    parts = [Part("", quoted=True)]
    while at < len(text):
        if text[at] == closer:
            return parts, at + 1
        if plain := _IN_QUOTES.match(text, at):
            part, at = Part(plain[0], quoted=True), plain.end()
        elif text[at] != "\\":
            part, at = _read_dollar(text, at, quoted=True)
        elif (escaped := text[at + 1 : at + 2]) and escaped in f"$`\\\n{closer}":
            part, at = Part(escaped.strip("\n"), quoted=True), at + 2
        else:
            part, at = Part("\\", quoted=True), at + 1
        parts.append(part)
    if closer:
        raise _unclosed(closer)
    return parts, at


def joined(word: Word, variables: Mapping[str, str]) -> str:
    return "".join(text for text, _ in _filled(word, variables))


def fields(words: list[Word], variables: Mapping[str, str]) -> list[str]:
    """The arguments that words give: a variable outside quotes is split at its spaces."""
    if not any(part.variable for word in words for part in word):
        return ["".join([part.text for part in word]) for word in words if word]
    space = Part(" ")
    line = tuple(part for word in words for part in (*word, space))
    found: list[str] = []
    is_open = False
    for text, splits in _filled(line, variables):
        for index, piece in enumerate(_SPACES.split(text) if splits else [text]):
            is_open &= index == 0
            if is_open:
                found[-1] += piece
            elif piece or not splits:
                found.append(piece)
                is_open = True
    return found


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_meant, text)


def _meant(escape: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t"}.get(escape[1], escape[1])


def _filled(word: Word, variables: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    chars = 0
    for text, quoted, variable in word:
        value = variables.get(text, "") if variable else text
        chars += len(value)
        if chars > MAX_EXPANDED_CHARS:
            raise BadSyntax(f"a program's words may expand to at most {MAX_EXPANDED_CHARS} characters")
        yield value, not quoted


def _read_dollar(text: str, at: int, *, quoted: bool) -> tuple[Part, int]:
    if variable := _VARIABLE.match(text, at):
        return Part(variable[1] or variable[2], quoted, variable=True), variable.end()
    for start, name in _EXPANSIONS.items():
        if text.startswith(start, at):
            raise unsupported(name)
    return Part("$", quoted), at + 1


def _unclosed(quote: str) -> BadSyntax:
    return BadSyntax(f"unexpected EOF while looking for matching `{quote}'")
