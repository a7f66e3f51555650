"""The flags of every program. `getopt` would consult the process's environment, and has words of its own.

A program lists its flags in one string. Each is NAME, NAME/LETTER or /LETTER, and ends in = if it takes a
value.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple


class Flag(NamedTuple):
    name: str
    letter: str = ""
    takes_value: bool = False


OPERAND, AFTER_DASHES = Flag(""), Flag("--")  # in place of a flag, for the words that are none


class Dialect(NamedTuple):
    """A complaint may name the {word}, the flag's {spelling} or {letter}, and the word from it {onward}."""

    error: Callable[[str], Exception]
    unknown: tuple[str, str]  # of a name, and of a letter
    no_value: tuple[str, str]
    equals_after_name: bool = True  # whether = may join a value to it
    equals_after_letter: bool = False


class Given:
    """The values that each flag was given. That of a switch is "true"."""

    def __init__(self) -> None:
        self.values: dict[str, list[str]] = {}

    def add(self, flag: str, value: str) -> None:
        self.values.setdefault(flag, []).append(value)

    def has(self, *flags: str) -> bool:
        """Any of them."""
        return not self.values.keys().isdisjoint(flags)

    def every(self, flag: str) -> list[str]:
        return self.values.get(flag, [])

    def text(self, flag: str, usual: str = "") -> str:
        return self.values[flag][-1] if flag in self.values else usual


def listed_flags(flags: str) -> Iterator[Flag]:
    for flag in flags.split():
        name, _, letter = flag.rstrip("=").partition("/")
        yield Flag(name, letter, flag.endswith("="))


@cache
def _by_spelling(flags: str) -> dict[str, Flag]:
    by_name = {f"--{flag.name}": flag for flag in listed_flags(flags) if flag.name}
    return by_name | {f"-{flag.letter}": flag for flag in listed_flags(flags) if flag.letter}


def read_flags(
    arguments: list[str], flags: str, dialect: Dialect, bare_number: str = ""
) -> Iterator[tuple[Flag, str]]:
    """Each with its value. A bare -5 is a value of the letter `bare_number`."""
    known, rest = _by_spelling(flags), iter(arguments)
    for word in rest:
        if word == "--":
            yield from ((AFTER_DASHES, each) for each in rest)
        elif word == "-" or not word.startswith("-"):
            yield OPERAND, word
        elif bare_number and word[1:].isdecimal():
            yield known[f"-{bare_number}"], word[1:]
        else:
            for spelling, value in _spellings(word, known, dialect):
                if not (flag := known.get(spelling)):
                    raise dialect.error(_worded(dialect.unknown, word, spelling, spelling[1]))
                if value is None and (value := next(rest, None) if flag.takes_value else "true") is None:
                    raise dialect.error(_worded(dialect.no_value, word, spelling, flag.letter))
                yield flag, value


def _spellings(word: str, known: dict[str, Flag], dialect: Dialect) -> Iterator[tuple[str, str | None]]:
    """The flags in a word, each with the value that is joined to it."""
    if word.startswith("--"):
        spelling, equals, value = word.partition("=") if dialect.equals_after_name else (word, "", "")
        yield spelling, value if equals else None
        return
    for end, letter in enumerate(word[1:], 2):
        equals = "=" if dialect.equals_after_letter and word.startswith("=", end) else ""
        if equals or (end < len(word) and known.get(f"-{letter}", OPERAND).takes_value):
            yield f"-{letter}", word[end:].removeprefix(equals)
            return
        yield f"-{letter}", None


def _worded(complaints: tuple[str, str], word: str, spelling: str, letter: str) -> str:
    complaint = complaints[0] if word.startswith("--") else complaints[1]
    return complaint.format(word=word, spelling=spelling, letter=letter, onward=word[word.find(letter, 1) :])
