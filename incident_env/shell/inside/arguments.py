"""Reading a program's arguments, and the ways in which it fails."""

import re
from collections.abc import Iterable, Sequence

from incident_env.shell.flags import AFTER_DASHES, Dialect, Given, read_flags

_NUMBER = re.compile(r"[0-9]{1,12}(\.[0-9]{1,9})?")
_SIZE = re.compile(r"([0-9]{1,12})([kmgt]?)i?b?", re.IGNORECASE | re.ASCII)
_UNITS = ("", "K", "M", "G", "T")


class Failure(Exception):
    """All that a program says on its standard error."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Misuse(Exception):
    """A complaint that follows the program's name."""


class Unsupported(Misuse):
    def __init__(self, what: str, instead: str = "") -> None:
        super().__init__(f"{what[:200]} is not supported here" + (f": use {instead}" if instead else ""))


_DIALECT = Dialect(
    Misuse, ("option {spelling} is not supported here",) * 2, ("option {spelling} requires an argument",) * 2
)


class Options(Given):
    """By a flag's name, or by its letter if it has none."""

    def __init__(self, arguments: list[str], flags: str) -> None:
        super().__init__()
        for flag, value in read_flags(arguments, flags, _DIALECT):
            self.add("" if flag is AFTER_DASHES else flag.name or flag.letter, value)

    @property
    def words(self) -> list[str]:
        return self.every("")

    def number(self, flag: str, usual: float) -> float:
        return number(self.text(flag)) if self.has(flag) else usual


def leading_options(arguments: list[str], with_values: str) -> tuple[list[str], list[str]]:
    """The options of a program that starts another, and the rest. These letters take a value."""
    place = 0
    while place < len(arguments) and (word := arguments[place]).startswith("-"):
        place += 2 if len(word) == 2 and word[1] in with_values else 1
        if word == "--":
            break
    return arguments[:place], arguments[place:]


def number(text: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise Misuse(f"invalid number '{text[:40]}'")
    return float(text)


def port_in(text: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 2**16):
        raise Misuse(f"bad port '{text[:40]}'")
    return int(text)


def bytes_in(text: str) -> int:
    if not (size := _SIZE.fullmatch(text)):
        raise Misuse(f"invalid size '{text[:40]}'")
    return int(size[1]) << 10 * _UNITS.index(size[2].upper())


def readable(size: float) -> str:
    """Bytes, as `-h` shows them."""
    power = next((each for each in range(4) if size < 1024 ** (each + 1)), 4)
    size /= 1024**power
    return f"{size:.{int(size < 10 and power > 0)}f}{_UNITS[power]}"


def lines(texts: Iterable[object]) -> str:
    return "".join(f"{each}\n" for each in texts)


def columns(rows: Sequence[Sequence[object]], gap: str = " ") -> str:
    """Each but the last is as wide as its widest cell."""
    widths = [max(len(str(row[place])) for row in rows) for place in range(len(rows[0]) - 1)] if rows else []
    padded = (
        [str(cell).ljust(min(width, 100)) for cell, width in zip(row, [*widths, 0], strict=True)]
        for row in rows
    )
    return lines(gap.join(row).rstrip() for row in padded)
