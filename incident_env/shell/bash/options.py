"""A filter's options, as GNU programs read them. `getopt` would consult the process's environment."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_NUMBER = re.compile(r"[-+]?\d{1,18}", re.ASCII)


class Misuse(Exception):
    """What a filter says on its standard error before it fails."""


class Options(NamedTuple):
    given: dict[str, list[str]]  # the values of each, by its letter
    operands: list[str]

    def has(self, letter: str) -> bool:
        return letter in self.given

    def value(self, letter: str, default: str = "") -> str:
        return self.given.get(letter, [default])[-1]


def read_options(
    arguments: list[str], letters: str, long: Mapping[str, str], bare_number: str = ""
) -> Options:
    """In `letters`, a colon follows one that takes a value. A bare -5 is the option `bare_number`."""
    options, rest = Options({}, []), iter(arguments)
    for argument in rest:
        if argument == "--":
            options.operands.extend(rest)
        elif argument == "-" or not argument.startswith("-"):
            options.operands.append(argument)
        elif bare_number and argument[1:].isdecimal():
            options.given.setdefault(bare_number, []).append(argument[1:])
        else:
            for letter, value in _read_option(argument, rest, letters, long):
                options.given.setdefault(letter, []).append(value)
    return options


def _read_option(
    argument: str, rest: Iterator[str], letters: str, long: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    if argument.startswith("--"):
        name, equals, value = argument[2:].partition("=")
        if name not in long:
            raise Misuse(f"unrecognized option '{argument}'")
        needs_one = f"{long[name]}:" in letters and not equals
        yield long[name], _next_value(rest, long[name]) if needs_one else value
        return
    for end, letter in enumerate(argument[1:], 2):
        if letter == ":" or letter not in letters:
            raise Misuse(f"invalid option -- '{letter}'")
        if f"{letter}:" in letters:
            yield letter, argument[end:] or _next_value(rest, letter)
            return
        yield letter, ""


def _next_value(rest: Iterator[str], letter: str) -> str:
    value = next(rest, None)
    if value is None:
        raise Misuse(f"option requires an argument -- '{letter}'")
    return value


def refuse_files(operands: list[str]) -> None:
    for name in operands:
        if name not in ("-", "/dev/stdin"):
            raise Misuse(f"{name}: No such file or directory")


def number(text: str, complaint: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise Misuse(f"{complaint}: '{text}'")
    return int(text)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def text_of(lines: list[str]) -> str:
    return "\n".join([*lines, ""])
