"""`tail`, since the library's has no -f."""

import math
import re

from incident_env.kube.client import Output
from incident_env.shell.bash.call import Call
from incident_env.shell.bash.host import Stopped
from incident_env.shell.bash.options import number, read_input, read_options
from incident_env.shell.flags import Given

_LINE = re.compile(r"[^\n]*+\n|[^\n]+")


def tail_options(arguments: list[str]) -> Given:
    return read_options(arguments, "lines/n= bytes/c= quiet/q follow/f /F", bare_number="n")


def tail(call: Call) -> Output:
    options = tail_options(call.arguments)
    unit, given = ("bytes", options.text("c")) if options.has("c") else ("lines", options.text("n", "10"))
    many, names = number(given, f"invalid number of {unit}"), options.every("")
    kept = slice(max(many - 1, 0), None) if given.startswith("+") else slice(-abs(many), None if many else 0)
    parts = []
    for name in names or ["-"]:
        text = read_input(call, name)
        heading = f"==> {name} <==\n" if len(names) > 1 and not options.has("q") else ""
        lines = (
            _LINE.findall(text)[kept] if unit == "lines" else [text.encode()[kept].decode(errors="replace")]
        )
        parts.append(heading + "".join(lines))
    stdout = ("" if options.has("q") else "\n").join(parts)
    if names and options.has("f", "F") and call.host.follows_files:
        try:
            call.host.sleep(math.inf)
        except Stopped:
            if not stdout:  # A stop would lose what there is to print.
                raise
    return Output(stdout)
