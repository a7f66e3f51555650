"""`sort`, in the C locale."""

import re
from typing import Any, NamedTuple

from incident_env.shell.bash.options import Misuse, lines_of, read_options, text_of
from incident_env.shell.program import Output

MAX_KEYS = 8

_FLAGS = (
    "numeric-sort/n general-numeric-sort/g human-numeric-sort/h ignore-case/f /b "
    "reverse/r unique/u stable/s key/k= field-separator/t="
)
_KEY = re.compile(r"([1-9]\d{0,8})([bfghnr]*)(?:,([1-9]\d{0,8})([bfghnr]*))?", re.ASCII)
_FIELD = re.compile(r"[ \t]*+[^ \t]+|[ \t]+")  # with the blanks before it
_DECIMAL = re.compile(r"[ \t]*+(-?(?:\d+\.?\d*|\.\d+))([kKMGTPE]?)", re.ASCII)
_FLOAT = re.compile(r"[ \t]*+[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


class _Key(NamedTuple):
    fields: slice
    letters: str
    separator: str

    def read(self, line: str) -> Any:
        fields = line.split(self.separator) if self.separator else _FIELD.findall(line)
        return _comparable(self.separator.join(fields[self.fields]), self.letters)


def sort(arguments: list[str], stdin: str) -> Output:
    options = read_options(arguments, _FLAGS)
    separator, letters = options.text("t"), "".join(options.values)
    if len(separator) > 1:
        raise Misuse(f"multi-character tab '{separator}'")
    keys = [_key(each, letters, separator) for each in options.every("k") or ["1"]]
    if len(keys) > MAX_KEYS:
        raise Misuse(f"at most {MAX_KEYS} keys may be given")
    lines = lines_of(stdin)
    if options.has("u"):
        firsts: dict[object, str] = {}
        for line in lines:
            firsts.setdefault(tuple(key.read(line) for key in keys), line)
        lines = list(firsts.values())
    if not options.has("s"):
        lines.sort(reverse=options.has("r"))  # which settles ties
    for key in reversed(keys):
        lines.sort(key=key.read, reverse="r" in key.letters)
    return Output(text_of(lines))


def _key(text: str, shared_letters: str, separator: str) -> _Key:
    if not (match := _KEY.fullmatch(text)):
        raise Misuse(f"invalid field specification '{text}'")
    first, first_letters, last, last_letters = match.groups("")
    fields = slice(int(first) - 1, int(last) if last else None)
    return _Key(fields, first_letters + last_letters or shared_letters, separator)


def _comparable(text: str, letters: str) -> object:
    if "g" in letters:
        match = _FLOAT.match(text)
        return (True, float(match[0])) if match else (False, 0.0)
    if "n" in letters or "h" in letters:
        match = _DECIMAL.match(text)
        value, unit = (float(match[1]), match[2].upper()) if match else (0.0, "")
        magnitude = " KMGTPE".index(unit) if "h" in letters and value else 0
        return -magnitude if value < 0 else magnitude, value
    text = text.lstrip(" \t") if "b" in letters else text
    return text.upper() if "f" in letters else text
