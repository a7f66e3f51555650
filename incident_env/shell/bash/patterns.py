"""POSIX regular expressions in the syntax of RE2, whose time grows only with the text."""

import re

from incident_env.shell.bash.call import Misuse

_TOKEN = re.compile(r"\[\^?+\]?+(?:\[:\w+:\]|[^\]])*+\]|\\.|.", re.DOTALL)
_CLASS_OR_SPECIAL = re.compile(r"\[:\w+:\]|([\\\[\]])")
_OPERATORS = set("(){}|+?")  # which basic syntax spells with a backslash
_ESCAPES = {"<": r"\b", ">": r"\b", **{letter: f"\\{letter}" for letter in "bBwWsS"}}
_INSIDE = r"(?:[^()\\]|\\.)*+"
_CONTEXT = re.compile(
    rf"(?:\(\?<=({_INSIDE})\)|((?:[^(|\\]|\\[^K]|\(\?:{_INSIDE}\))*+)\\K)?(.*?)(?:\(\?=({_INSIDE})\))?"
)


def split_context(pattern: str) -> tuple[str, str, str]:
    """What must come before a Perl-like pattern's match, the match, and what must come after it.

    RE2 has no look-around and no \\K, but at a pattern's ends they only say which part `grep -o` prints.
    """
    parts = _CONTEXT.fullmatch(pattern)
    if not parts or "|" in re.sub(rf"\\.|\[[^]]*\]|\({_INSIDE}\)", "", parts[3]):
        return "", pattern, ""
    return f"(?:{parts[1] or parts[2] or ''})", parts[3], f"(?:{parts[4] or ''})"


def translated(pattern: str, *, extended: bool) -> str:
    tokens = _TOKEN.findall(pattern)
    if not extended:
        tokens = [_as_extended(token) for token in tokens]
    pieces = []
    for before, token, after in zip(["(", *tokens], tokens, [*tokens[1:], ")"], strict=False):
        at_start = before in ("(", "|")
        is_literal = {"*": at_start or before == "^", "^": not at_start, "$": after not in (")", "|")}
        if not extended and is_literal.get(token):
            pieces.append(f"\\{token}")
        elif not (at_start and token in ("*", "+", "?")):  # which repeat nothing
            pieces.append("{0" if (token, after) == ("{", ",") else _piece(token))
    return "".join(pieces)


def literal(text: str) -> str:
    return "".join(char if char.isalnum() or not char.isascii() else f"\\x{ord(char):02x}" for char in text)


def _as_extended(token: str) -> str:
    if token in _OPERATORS:
        return f"\\{token}"
    return token[1] if token[0] == "\\" and token[1:] in _OPERATORS else token


def _piece(token: str) -> str:
    if token == "\\":
        raise Misuse("Trailing backslash")
    if token == "[":
        raise Misuse("Unmatched [, [^, [:, [., or [=")
    if token[0] == "[":  # in which a backslash is an ordinary character
        inner = _CLASS_OR_SPECIAL.sub(lambda match: f"\\{match[1]}" if match[1] else match[0], token[1:-1])
        return f"[{inner}]"
    if token[0] != "\\":
        return token
    if token[1] in "123456789":
        raise Misuse("back-references are not supported in this shell")
    return _ESCAPES.get(token[1]) or literal(token[1])
