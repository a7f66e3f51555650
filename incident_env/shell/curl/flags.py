"""curl's command line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import quote_plus

from incident_env.shell.curl.failure import Misuse

_LETTERS = {
    "s": "silent",
    "S": "show-error",
    "f": "fail",
    "G": "get",
    "g": "globoff",
    "i": "include",
    "I": "head",
    "v": "verbose",
    "L": "location",
    "k": "insecure",
    "N": "no-buffer",
    "q": "disable",
    "4": "ipv4",
    "h": "help",
    "V": "version",
    "X": "request",
    "H": "header",
    "d": "data",
    "o": "output",
    "w": "write-out",
    "m": "max-time",
    "u": "user",
    "A": "user-agent",
    "D": "dump-header",
}
_SWITCHES = {
    *("silent", "show-error", "fail", "fail-with-body", "get", "globoff", "include", "head", "verbose"),
    *("help", "version", "location", "insecure", "no-buffer", "disable", "ipv4", "compressed", "http1.1"),
    *("no-progress-meter", "retry-connrefused"),
}
_NUMBERS = ("max-time", "connect-timeout", "retry", "retry-delay", "retry-max-time")
_DATA = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json")
_VALUED = {
    *(*_NUMBERS, *_DATA, "url", "url-query", "request", "header", "output", "dump-header", "write-out"),
    *("user", "user-agent", "noproxy"),
}
_ENCODED = [quote_plus(bytes([byte])) for byte in range(256)]


@dataclass
class Flags:
    switches: set[str] = field(default_factory=set)
    values: dict[str, list[str]] = field(default_factory=dict)  # all kinds of data are under "data", as sent

    def all(self, name: str) -> list[str]:
        return self.values.get(name, [])

    def last(self, name: str) -> str:
        return self.values.get(name, [""])[-1]


def read_flags(arguments: list[str], stdin: str) -> Flags:
    flags, unread = Flags(), iter([stdin])
    for name, value in _options(iter(arguments)):
        if value is None:
            flags.switches.add(name)
            continue
        if name in _NUMBERS and not re.fullmatch(r"[0-9]+\.?[0-9]*+", value):
            raise Misuse(f"option --{name}: expected a proper numerical parameter")
        if name == "json":
            flags.values.setdefault("header", []).append("Content-Type: application/json")
        if name in (*_DATA, "url-query"):
            value = _datum(name, value, unread)
        flags.values.setdefault("data" if name in _DATA else name, []).append(value)
    return flags


def _options(words: Iterator[str]) -> Iterator[tuple[str, str | None]]:
    for word in words:
        if word == "--":
            yield from (("url", url) for url in words)
        elif word.startswith("--"):
            yield _option(word, word[2:], "", words)
        elif word.startswith("-"):
            for place, letter in enumerate(word[1:] or " ", 2):
                name, value = _option(word, _LETTERS.get(letter, ""), word[place:], words)
                yield name, value
                if value is not None:
                    break
        else:
            yield "url", word


def _option(word: str, name: str, attached: str, words: Iterator[str]) -> tuple[str, str | None]:
    if name in _SWITCHES:
        return name, None
    if name not in _VALUED:
        raise Misuse(f"option {word}: is unknown")
    if (value := attached or next(words, None)) is None:
        raise Misuse(f"option {word}: requires parameter")
    return name, value


def _datum(flag: str, value: str, stdin: Iterator[str]) -> str:
    if flag in ("data-urlencode", "url-query"):
        name, sign, content = value.partition("=" if "=" in value else "@")
        if not sign:
            name, content = "", value
        text = _file(flag, content, stdin) if sign == "@" else content
        encoded = "".join([_ENCODED[byte] for byte in text.encode(errors="replace")])
        return f"{name}={encoded}" if name else encoded
    if flag == "data-raw" or not value.startswith("@"):
        return value
    text = _file(flag, value[1:], stdin)
    return text if flag in ("data-binary", "json") else text.replace("\r", "").replace("\n", "")


def _file(flag: str, name: str, stdin: Iterator[str]) -> str:
    if name != "-":
        raise Misuse(f"option --{flag}: error encountered when reading a file", 26)
    return next(stdin, "")
