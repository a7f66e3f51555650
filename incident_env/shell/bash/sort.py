"""The plainest uses of `sort`, which a pipe can have without the interpreter."""

import re
from typing import NamedTuple

from incident_env.kube.client import Output
from incident_env.pacing import give_way
from incident_env.shell.bash.call import Call
from incident_env.shell.bash.options import lines_of, read_input

_ARGUMENTS = re.compile(r"((?:-[rn]+\0)*)(?:-([rn]*)k\0?([1-9][0-9]?)\0)?((?:-[rn]+\0)*)")
_NUMBER = re.compile(r"[ \t]*+(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))?")


class Order(NamedTuple):
    field: int  # at which the key starts, from 1
    numeric: bool
    reverse: bool


def order_of(arguments: list[str]) -> Order | None:
    """None for any use but -r, -n and one -k with a field's number, which is left to the library's `sort`."""
    if not (found := _ARGUMENTS.fullmatch("".join(f"{argument}\0" for argument in arguments))):
        return None
    return Order(int(found[3] or 1), "n" in found[0], "r" in found[0])


def sort(call: Call) -> Output:
    order = order_of(call.arguments)
    assert order, "other uses are interpreted"
    skipped = re.compile(rf"(?:[ \t]*+[^ \t]*+){{{order.field - 1}}}")

    def key(line: str) -> tuple[float, str, str]:
        give_way()
        rest = skipped.sub("", line, count=1)
        if order.numeric and (number := _NUMBER.match(rest)):
            return float(number[1] or 0), "", line
        return 0, rest, line

    lines = sorted(lines_of(read_input(call, "-")), key=key, reverse=order.reverse)
    return Output("".join(f"{line}\n" for line in lines))
