"""A filter's options, as GNU programs read them."""

import re

from incident_env.shell.bash.call import Call, Misuse
from incident_env.shell.bash.files import read_file
from incident_env.shell.flags import Dialect, Given, read_flags

_NUMBER = re.compile(r"[-+]?\d{1,18}", re.ASCII)
_OPENING_WORK = 3000


_GNU = Dialect(
    Misuse,
    unknown=("unrecognized option '{word}'", "invalid option -- '{letter}'"),
    no_value=("option requires an argument -- '{letter}'",) * 2,
)


def read_options(arguments: list[str], flags: str, bare_number: str = "") -> Given:
    """By letter, with the operands under ""."""
    options = Given()
    for flag, value in read_flags(arguments, flags, _GNU, bare_number):
        options.add(flag.letter, value)
    return options


def read_input(call: Call, name: str) -> str:
    """A file or the standard input, which counts against the command's budget."""
    text = call.stdin if name in ("-", "/dev/stdin") else read_file(name)
    if text is None:
        raise Misuse(f"{name}: No such file or directory")
    call.host.budget.spend(_OPENING_WORK)
    call.host.budget.spend_on(text)
    return text


def number(text: str, complaint: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise Misuse(f"{complaint}: '{text}'")
    return int(text)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
