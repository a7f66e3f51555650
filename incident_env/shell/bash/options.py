"""A filter's options, as GNU programs read them."""

import re

from incident_env.shell.flags import Dialect, Given, read_flags

_NUMBER = re.compile(r"[-+]?\d{1,18}", re.ASCII)


class Misuse(Exception):
    """What a filter says on its standard error before it fails."""


_GNU = Dialect(
    Misuse,
    unknown=("unrecognized option '{word}'", "invalid option -- '{letter}'"),
    no_value=("option requires an argument -- '{letter}'",) * 2,
)


def read_options(arguments: list[str], flags: str, bare_number: str = "", *, files: bool = True) -> Given:
    """By letter, with the operands under "". If those are all `files`, only the standard input is there."""
    options = Given()
    for flag, value in read_flags(arguments, flags, _GNU, bare_number):
        options.add(flag.letter, value)
    if files:
        refuse_files(options.every(""))
    return options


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
