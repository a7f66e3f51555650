"""`grep`, with basic, extended, fixed and Perl-like patterns.

The library's own can run for minutes on a long line or a pattern that backtracks, and cannot be stopped.
"""

import posixpath
from collections.abc import Iterator
from itertools import islice
from typing import Any

from incident_env.backends.regex import BadPattern, compile_pattern
from incident_env.kube.client import Output
from incident_env.pacing import give_way, paced
from incident_env.shell.bash.call import Call, Misuse
from incident_env.shell.bash.files import names_in
from incident_env.shell.bash.options import lines_of, number, read_input, read_options
from incident_env.shell.bash.patterns import literal, split_context, translated
from incident_env.shell.flags import Given

MAX_PATTERN_CHARS = 1000
MAX_PATTERN_BYTES = 2**20  # compiled
MAX_WORK = 100_000_000  # the input's length times the size of the compiled pattern
MAX_MATCHES = 50_000  # that -o prints
MAX_SEARCHED_CHARS = 500_000_000  # by -o, which may read to the end of the line for each match

_PERL_LACKS = " (this shell has no back-references, and only positive look-around at a pattern's ends)"
_FLAGS = (
    "extended-regexp/E fixed-strings/F basic-regexp/G perl-regexp/P regexp/e= "
    "ignore-case/i invert-match/v word-regexp/w line-regexp/x max-count/m= "
    "count/c line-number/n only-matching/o quiet/q after-context/A= before-context/B= context/C= "
    "file/f= recursive/r /R files-with-matches/l files-without-match/L "
    "with-filename/H no-filename/h no-messages/s "
    "color/a colour/a line-buffered/a text/a /I"  # none of which changes anything here
)


def grep_options(arguments: list[str]) -> Given:
    return read_options(arguments, _FLAGS, bare_number="C")


def grep(call: Call) -> Output:
    syntax = {"egrep": ["-E"], "fgrep": ["-F"]}.get(call.name, [])
    options = grep_options([*syntax, *call.arguments])
    names = options.every("")
    patterns = options.every("e") + [read_input(call, name).removesuffix("\n") for name in options.every("f")]
    if not patterns and not names:
        return Output(stderr="Usage: grep [OPTION]... PATTERNS [FILE]...\n", status=2)
    if not patterns:
        patterns, names = names[:1], names[1:]
    regex = _compiled("\n".join(patterns).split("\n"), options)
    files = list(_files_under(names or [""])) if options.has("r", "R") else names or ["-"]
    named = options.has("H") or (
        (len(files) > 1 or (files != names and files != ["-"])) and not options.has("h")
    )
    if "-" in files and not call.has_stdin:
        raise Misuse("it has no input: name a file, or pipe to it with its name unquoted")
    stdout, stderr, found = "", "", False
    separated = options.has("A", "B", "C") and not options.has("c", "l", "L", "o")
    for name in files:
        try:
            text = read_input(call, name)
        except Misuse as error:
            stderr += f"grep: {error}\n"
            continue
        if regex.programsize * len(text) > MAX_WORK:
            raise Misuse("the pattern is too costly for this much input")
        call.host.budget.spend(regex.programsize * len(text) // 20)
        printed, has_match = _search(regex, text, "(standard input)" if name == "-" else name, named, options)
        stdout += "--\n" * bool(separated and stdout and printed) + printed
        found |= has_match
    status = 2 if stderr and not (found and options.has("q")) else int(not found)
    return Output("" if options.has("q") else stdout, "" if options.has("s") else stderr, status)


def _files_under(names: list[str]) -> Iterator[str]:
    for name in names:
        if (inside := names_in(name)) is None:
            yield name
        else:
            yield from _files_under([posixpath.join(name, each) for each in inside])


def _search(regex: Any, text: str, name: str, named: bool, options: Given) -> tuple[str, bool]:
    """What is printed for one file, and whether a line of it was chosen."""
    lines, inverted = [line.encode(errors="replace") for line in lines_of(text)], options.has("v")
    most = number(options.text("m", "-1"), "invalid max count")
    hits = (index for index, line in enumerate(paced(lines)) if (regex.search(line) is None) == inverted)
    chosen = list(islice(hits, most if most >= 0 else None))
    if options.has("l", "L", "q"):
        return f"{name}\n" * (bool(chosen) == options.has("l")), bool(chosen)
    if options.has("c"):
        return f"{name}:" * named + f"{len(chosen)}\n", bool(chosen)
    rows = _matches(regex, lines, chosen) if options.has("o") else _with_context(lines, chosen, options)
    label, numbered = name.encode(), options.has("n")
    printed = b"".join(
        (label + prefix[-1:] if named and prefix else b"") + (prefix if numbered else b"") + line + b"\n"
        for prefix, line in rows
    )
    return printed.decode(errors="replace"), bool(chosen)


def _compiled(patterns: list[str], options: Given) -> Any:
    if sum(map(len, patterns)) + len(patterns) - 1 > MAX_PATTERN_CHARS:
        raise Misuse(f"the patterns may have at most {MAX_PATTERN_CHARS} characters")
    if options.has("F"):
        patterns = list(map(literal, patterns))
    elif not options.has("P"):
        patterns = [translated(pattern, extended=options.has("E")) for pattern in patterns]
    around = ("^", "$") if options.has("x") else (r"(?:^|\W)", r"(?:\W|$)") if options.has("w") else ("", "")
    if options.has("P") and len(patterns) == 1:
        before, patterns[0], after = split_context(patterns[0])
        around = (around[0] + before, after + around[1])
    either = "|".join(f"(?:{pattern})" for pattern in patterns)
    whole = f"{around[0]}({either}){around[1]}".encode(errors="replace")
    try:
        return compile_pattern(
            whole, MAX_PATTERN_BYTES, ignore_case=options.has("i"), longest=not options.has("P")
        )
    except BadPattern as error:
        lacks = _PERL_LACKS if options.has("P") else ""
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
