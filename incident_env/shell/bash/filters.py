"""The small programs of the shell. Each takes its arguments and its standard input."""

import re
from collections.abc import Callable
from itertools import chain, groupby

from incident_env.shell.bash.options import Misuse, lines_of, number, read_options, text_of
from incident_env.shell.bash.words import unescaped
from incident_env.shell.program import Output

_LINE = re.compile(r"[^\n]*+\n|[^\n]+")
_RANGE = re.compile(r"(?=-?\d)([1-9]\d{0,8})?(-?)([1-9]\d{0,8})?", re.ASCII)
_ECHO_OPTIONS = re.compile(r"-[neE]+")
_ENDLESS = 10**9


def head(arguments: list[str], stdin: str) -> Output:
    return _part(arguments, stdin, lambda count, _: slice(count))


def tail(arguments: list[str], stdin: str) -> Output:
    def end(count: int, from_start: bool) -> slice:
        return slice(max(count - 1, 0), None) if from_start else slice(-abs(count) or _ENDLESS, None)

    return _part(arguments, stdin, end)


def _part(arguments: list[str], stdin: str, choose: Callable[[int, bool], slice]) -> Output:
    options = read_options(arguments, "lines/n= bytes/c= quiet/q /f", bare_number="n")
    unit, count = ("bytes", options.text("c")) if options.has("c") else ("lines", options.text("n", "10"))
    chosen = choose(number(count, f"invalid number of {unit}"), count.startswith("+"))
    if unit == "bytes":
        return Output(_bytes(stdin)[chosen].decode(errors="replace"))
    return Output("".join(_LINE.findall(stdin)[chosen]))


def wc(arguments: list[str], stdin: str) -> Output:
    options = read_options(arguments, "lines/l words/w chars/m bytes/c")
    counts = {"l": stdin.count("\n"), "w": len(stdin.split()), "m": len(stdin), "c": len(_bytes(stdin))}
    asked = [count for letter, count in counts.items() if letter in ("".join(options.values) or "lwc")]
    return Output(" ".join(f"{count:{7 if len(asked) > 1 else 1}}" for count in asked) + "\n")


def uniq(arguments: list[str], stdin: str) -> Output:
    options = read_options(arguments, "count/c repeated/d unique/u ignore-case/i")
    runs = (list(run) for _, run in groupby(lines_of(stdin), str.lower if options.has("i") else None))
    kept = [run for run in runs if not options.has("u" if len(run) > 1 else "d")]
    return Output(text_of([f"{len(run):7} {run[0]}" if options.has("c") else run[0] for run in kept]))


def cut(arguments: list[str], stdin: str) -> Output:
    options = read_options(arguments, "delimiter/d= fields/f= characters/c= only-delimited/s")
    if options.has("f") == options.has("c"):
        raise Misuse("you must specify a list of bytes, characters, or fields")
    spans, delimiter = _spans(options.text("f") or options.text("c")), options.text("d", "\t")
    if len(delimiter) != 1:
        raise Misuse("the delimiter must be a single character")

    def chosen(line: str) -> str:
        if options.has("c"):
            return "".join(line[span] for span in spans if span.start < len(line))
        fields = line.split(delimiter)
        return delimiter.join(chain(*(fields[span] for span in spans))) if len(fields) > 1 else line

    return Output(
        text_of([chosen(line) for line in lines_of(stdin) if delimiter in line or not options.has("s")])
    )


def _spans(listed: str) -> list[slice]:
    """In order and without overlap."""
    ranges = []
    for each in listed.split(",", 31):
        if not (match := _RANGE.fullmatch(each)):
            raise Misuse(f"invalid list '{listed}': give at most 32 ranges, numbered from 1")
        first = int(match[1] or 1)
        ranges.append((first - 1, int(match[3] or _ENDLESS) if match[2] else first))
    spans, reached = [], 0
    for start, end in sorted(ranges):
        if end <= start:
            raise Misuse("invalid decreasing range")
        spans.append(slice(max(start, reached), end))
        reached = max(reached, end)
    return spans


def cat(arguments: list[str], stdin: str) -> Output:
    read_options(arguments, "")
    return Output(stdin)


def echo(arguments: list[str], stdin: str) -> Output:
    first = next(
        (at for at, each in enumerate(arguments) if not _ECHO_OPTIONS.fullmatch(each)), len(arguments)
    )
    letters, text = "".join(arguments[:first]), " ".join(arguments[first:])
    return Output((unescaped(text) if "e" in letters else text) + ("" if "n" in letters else "\n"))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
