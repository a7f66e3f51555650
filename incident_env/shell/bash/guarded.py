"""The library's own jq, awk, sed, ls and find, each kept from the real clock and from endless work."""

import re
from datetime import UTC, datetime
from itertools import pairwise

from incident_env.kube.client import Output
from incident_env.shell.bash.call import Call, Misuse
from incident_env.shell.bash.files import read_file
from incident_env.shell.bash.nested import run_original, run_sealed

# Replacing every match of a pattern with a repeat may read to the end of the line for each match.
MAX_SQUARED_CHARS = 2_500_000_000  # which is one line of 50,000 characters

_REPEAT = re.compile(r"[*+{]")
_JQ_VALUES = {"--arg": 2, "--argjson": 2, "--slurpfile": 2, "--rawfile": 2, "--indent": 1, "-L": 1}
_JQ_CLOCK = re.compile(r"(?<![.$\w])now\b|localtime")
_AWK_CLOCK = re.compile(r"\b(?:systime|srand|strftime)\b")
_AWK_FORMAT_ALONE = re.compile(r'\bstrftime *\( *("(?:[^"\\]|\\.)*+"|\w*+) *\)')
_AWK_STARTS_PROGRAMS = re.compile(r'\bsystem *\(|\| *getline|\| *"')
_AWK_EVERY_MATCH = re.compile(r"\b(?:gsub|gensub|split|patsplit|FS|RS|FPAT)\b[^;\n]{0,200}[*+]|-F ?\S*[*+]")
_SED_EVERY_MATCH = re.compile(r"[^\w\s][\dpiImM]{0,9}g[\dpiImM]{0,9}(?:$|[\s;}])")
_BACK_REFERENCE = re.compile(r"s([/|#,@:])(?:(?!\1)[^\\]|\\\D){0,999}+\\[1-9]")
_LS_TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d(?= )")
_FIND_TIME = re.compile(r"-(?:[acmB](?:time|min|newer)|newer\w*|used|f?ls|f?printf)")


def jq(call: Call) -> Output:
    _refuse_in_files(call, _JQ_CLOCK)
    _count_input(call)
    arguments, at = list(call.arguments), 0
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 1 + _JQ_VALUES.get(arguments[at], 0)
    if at < len(arguments) and _JQ_CLOCK.search(arguments[at]) and not _program_files(call):
        now = f"def now: {call.host.now_unix_s():.15g};"
        arguments[at] = f"{now} def localtime: gmtime; def strflocaltime(f): strftime(f); {arguments[at]}"
    return run_sealed(call, arguments, roomy=True)


def yq(call: Call) -> Output:
    if any(map(_JQ_CLOCK.search, call.arguments)):
        raise Misuse("the clock is not supported here: use jq or date")
    _count_input(call)
    return run_sealed(call, call.arguments, roomy=True)


def awk(call: Call) -> Output:
    _refuse_in_files(call, _AWK_CLOCK)
    program = " ".join([*call.arguments, *_program_files(call)])
    _count_input(call, squared=bool(_AWK_EVERY_MATCH.search(program)))
    now = int(call.host.now_unix_s())

    def on_our_clock(text: str) -> str:
        text = re.sub(r"\bsystime *\( *\)", f"({now})", text)
        text = re.sub(r"\bsrand *\( *\)", f"srand({now})", text)
        usual = '"%a %b %e %H:%M:%S %Z %Y"'
        return _AWK_FORMAT_ALONE.sub(lambda found: f"strftime({found[1] or usual}, {now})", text)

    run = run_original if _AWK_STARTS_PROGRAMS.search(program) else run_sealed
    return run(call, list(map(on_our_clock, call.arguments)))


def sed(call: Call) -> Output:
    program = " ".join([*call.arguments, *_program_files(call)])
    if _BACK_REFERENCE.search(program):
        raise Misuse("back-references in a pattern are not supported in this shell")
    _count_input(call, squared=bool(_REPEAT.search(program) and _SED_EVERY_MATCH.search(program)))
    return run_sealed(call, call.arguments)


def ls(call: Call) -> Output:
    """Every file is shown as written just now, so sorting by time is sorting by name."""
    arguments = []
    for argument in call.arguments:
        if argument.startswith(("--time", "--full-time", "--sort")):
            raise Misuse(f"{argument} is not supported in this shell")
        is_letters = re.fullmatch(r"-\w+", argument)
        arguments.append(
            (argument.replace("t", "") if is_letters else argument) if argument != "-t" else "-1"
        )
    output = run_sealed(call, arguments)
    now = datetime.fromtimestamp(call.host.now_unix_s(), UTC)
    return output._replace(stdout=_LS_TIME.sub(f"{now:%Y-%m-%d %H:%M}", output.stdout))


def find(call: Call) -> Output:
    if timed := next(filter(_FIND_TIME.fullmatch, call.arguments), None):
        raise Misuse(f"{timed} is not supported in this shell, whose files have no times")
    return run_original(call, call.arguments)


def _program_files(call: Call) -> list[str]:
    flags = re.compile(r"-[a-zA-Z]*f|--file|--from-file")
    return [read_file(name) or "" for flag, name in pairwise(call.arguments) if flags.fullmatch(flag)]


def _refuse_in_files(call: Call, clock: re.Pattern[str]) -> None:
    if any(map(clock.search, _program_files(call))):
        raise Misuse("a program in a file cannot read the clock in this shell: give it as an argument")


def _count_input(call: Call, *, squared: bool = False) -> None:
    """Any argument that names a file is taken to be read."""
    names = [argument for argument in call.arguments if re.fullmatch(r"[\w./][\w./ -]*", argument)]
    for text in (call.stdin, *map(read_file, names)):
        call.host.budget.spend_on(text or "")
        if squared and text and sum(len(line) ** 2 for line in text.split("\n")) > MAX_SQUARED_CHARS:
            raise Misuse("the lines are too long for this pattern: split them first, with jq or tr")
