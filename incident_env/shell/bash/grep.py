"""`grep`, with basic, extended, fixed and Perl-like patterns."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from incident_env.backends.regex import BadPattern, compile_pattern
from incident_env.pacing import give_way, paced
from incident_env.shell.bash.options import Misuse, lines_of, number, read_options, refuse_files
from incident_env.shell.bash.patterns import literal, translated
from incident_env.shell.flags import Given
from incident_env.shell.program import Output

MAX_PATTERN_CHARS = 1000
MAX_PATTERN_BYTES = 2**20  # compiled
MAX_WORK = 100_000_000  # the input's length times the size of the compiled pattern
MAX_MATCHES = 50_000  # that -o prints
MAX_SEARCHED_CHARS = 500_000_000  # by -o, which may read to the end of the line for each match

_FLAGS = (
    "extended-regexp/E fixed-strings/F basic-regexp/G perl-regexp/P regexp/e= "
    "ignore-case/i invert-match/v word-regexp/w line-regexp/x max-count/m= "
    "count/c line-number/n only-matching/o quiet/q after-context/A= before-context/B= context/C= "
    "color/a colour/a line-buffered/a text/a /s /h"  # none of which changes anything here
)


def grep(arguments: list[str], stdin: str) -> Output:
    options = read_options(arguments, _FLAGS, bare_number="C", files=False)
    patterns = options.every("e") or options.every("")[:1]
    if not patterns:
        return Output(stderr="Usage: grep [OPTION]... PATTERNS [FILE]...\n", status=2)
    refuse_files(options.every("")[0 if options.has("e") else 1 :])
    regex = _compiled("\n".join(patterns).split("\n"), options)
    if regex.programsize * len(stdin) > MAX_WORK:
        raise Misuse("the pattern is too costly for this much input")
    lines, inverted = [line.encode(errors="replace") for line in lines_of(stdin)], options.has("v")
    most = number(options.text("m", "-1"), "invalid max count")
    hits = (index for index, line in enumerate(paced(lines)) if (regex.search(line) is None) == inverted)
    chosen = list(islice(hits, most if most >= 0 else None))
    if options.has("q", "c"):
        return Output("" if options.has("q") else f"{len(chosen)}\n", status=int(not chosen))
    rows = _matches(regex, lines, chosen) if options.has("o") else _with_context(lines, chosen, options)
    numbered = options.has("n")
    printed = b"".join((prefix if numbered else b"") + text + b"\n" for prefix, text in rows)
    return Output(printed.decode(errors="replace"), status=int(not chosen))


def _compiled(patterns: list[str], options: Given) -> Any:
    if sum(map(len, patterns)) + len(patterns) - 1 > MAX_PATTERN_CHARS:
        raise Misuse(f"the patterns may have at most {MAX_PATTERN_CHARS} characters")
    if options.has("F"):
        patterns = list(map(literal, patterns))
    elif not options.has("P"):
        patterns = [translated(pattern, extended=options.has("E")) for pattern in patterns]
    around = ("^", "$") if options.has("x") else (r"(?:^|\W)", r"(?:\W|$)") if options.has("w") else ("", "")
    either = "|".join(f"(?:{pattern})" for pattern in patterns)
    whole = f"{around[0]}({either}){around[1]}".encode(errors="replace")
    try:
        return compile_pattern(
            whole, MAX_PATTERN_BYTES, ignore_case=options.has("i"), longest=not options.has("P")
        )
    except BadPattern as error:
        lacks = " (this shell has no look-around, \\K or back-references)" if options.has("P") else ""
        raise Misuse(f"bad regular expression: {str(error).partition(':')[0]}{lacks}") from None


def _matches(regex: Any, lines: list[bytes], chosen: list[int]) -> Iterator[tuple[bytes, bytes]]:
    searches = searched = 0
    for index in chosen:
        line, at = lines[index], 0
        while at < len(line) and (match := regex.search(line, at)):
            give_way()
            searches, searched = searches + 1, searched + len(line) - at
            if searches > MAX_MATCHES or searched > MAX_SEARCHED_CHARS:
                raise Misuse("-o finds too many matches in this much input")
            if match.group(1):
                yield b"%d:" % (index + 1), match.group(1)
            at = max(match.end(1), at + 1)


def _with_context(lines: list[bytes], chosen: list[int], options: Given) -> Iterator[tuple[bytes, bytes]]:
    both, complaint = options.text("C", "0"), "invalid context length argument"
    before, after = (number(options.text(letter, both), complaint) for letter in "BA")
    if min(before, after) < 0:
        raise Misuse(complaint)
    hits, separated, reached = set(chosen), options.has("A", "B", "C"), 0
    for hit in chosen:
        if separated and 0 < reached < hit - before:
            yield b"", b"--"
        start, reached = max(hit - before, reached), min(hit + after + 1, len(lines))
        for index in range(start, reached):
            yield b"%d%s" % (index + 1, b":" if index in hits else b"-"), lines[index]
