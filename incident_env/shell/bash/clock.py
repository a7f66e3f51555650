"""`sleep`, `timeout` and `date`, on the simulation's clock."""

import math
import re
from dataclasses import replace

from incident_env.kube.client import Output
from incident_env.shell.bash.call import Call, Misuse
from incident_env.shell.bash.host import TIMED_OUT, Stopped
from incident_env.shell.bash.nested import child_shell, run_sealed
from incident_env.shell.bash.options import read_options

_DURATION = re.compile(r"(\d++\.?\d*+|\.\d+|inf(?:inity)?)([smhd]?)", re.ASCII)
_SUFFIXES_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_UNITS_S = {"sec": 1, "min": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_COUNTS = {"": 1, "next": 1, "last": -1}
_DAYS = {"now": 0, "today": 0, "yesterday": -1, "tomorrow": 1}
_RELATIVE = re.compile(
    r"(?:([-+]) ?|(?<![\w:]))(\d{1,12}|next|last|) ?(sec|min|hour|day|week)(?:ond|ute)?s?\b( ago)?"
    rf"|\b({'|'.join(_DAYS)})\b",
    re.ASCII | re.IGNORECASE,
)
_ABSOLUTE = re.compile(r"@-?\d+|(?!.*(?:month|year)).*\d{4}.*", re.ASCII | re.IGNORECASE)
_MAX_DATE_CHARS = 200


class _TimedOut(Stopped):
    """It names its `timeout` by depth, since only a copy comes back from a tool that slept."""


def sleep(call: Call) -> Output:
    if not call.arguments:
        raise Misuse("missing operand")
    seconds = sum(map(_seconds, call.arguments))
    call.host.budget.count_call()
    if seconds:
        call.host.sleep(seconds)
    return Output()


def timeout(call: Call) -> Output:
    """Only a `sleep` can be cut short, since nothing else in the shell takes time."""
    words, host = list(call.arguments), call.host
    while words and words[0].startswith("-"):
        del words[: 2 if words[0] in ("-s", "-k", "--signal", "--kill-after") else 1]
    if len(words) < 2:
        raise Misuse("missing operand")
    deadline_s, timed_out = host.now_unix_s() + (_seconds(words[0]) or math.inf), _TimedOut(call.depth)

    def sleep_until_deadline(seconds: float) -> None:
        left_s = deadline_s - host.now_unix_s()
        if left_s > 0:
            host.sleep(min(seconds, left_s))
        if seconds >= left_s:
            raise timed_out

    ending = child_shell(call, replace(host, sleep=sleep_until_deadline)).run_program(words[1:], call.stdin)
    if isinstance(ending.stopped, _TimedOut) and ending.stopped.args == timed_out.args:
        return ending.output._replace(status=TIMED_OUT)
    if ending.stopped:
        raise ending.stopped
    if not ending.whole:
        raise Misuse("the output is too long to pass on: ask for less")
    return ending.output


def date(call: Call) -> Output:
    """The library's `date` formats the moment, and is never left to find out what time it is."""
    arguments, styles = list[str](), list[str]()
    for argument in call.arguments:
        if re.fullmatch(r"-uI\w*", argument):
            arguments.append("-u")
            argument = argument.replace("u", "", 1)
        (styles if argument.startswith(("-I", "--iso-8601", "--rfc-")) else arguments).append(argument)
    options = read_options(arguments, "date/d= utc/u universal/u /R")
    if any(not operand.startswith("+") for operand in options.every("")):
        raise Misuse("cannot set date: Operation not permitted")
    styles += [f"-{letter}" for letter in "uR" if options.has(letter)]
    moment = _moment(call, options.text("d"), ["-u"] * options.has("u"))
    return run_sealed(call, [*styles, "-d", f"@{moment}", *options.every("")])


def _moment(call: Call, text: str, zone: list[str]) -> int:
    invalid = Misuse(f"invalid date '{text}'")
    if len(text) > _MAX_DATE_CHARS:
        raise invalid
    offset_s = sum(_offset_s(*(part.lower() for part in parts)) for parts in _RELATIVE.findall(text))
    if not (base := _RELATIVE.sub("", text).strip()):
        return int(call.host.now_unix_s()) + offset_s
    if not _ABSOLUTE.fullmatch(base) or (read := run_sealed(call, [*zone, "-d", base, "+%s"])).status:
        raise invalid
    return int(read.stdout) + offset_s


def _offset_s(sign: str, count: str, unit: str, ago: str, day: str) -> int:
    if day:
        return _DAYS[day] * _UNITS_S["day"]
    seconds = (_COUNTS.get(count) or int(count)) * _UNITS_S[unit]
    return -seconds if (sign == "-") != bool(ago) else seconds


def _seconds(text: str) -> float:
    if not (match := _DURATION.fullmatch(text)):
        raise Misuse(f"invalid time interval '{text}'")
    return float(match[1]) * _SUFFIXES_S[match[2]]
