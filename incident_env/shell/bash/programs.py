"""The programs that every shell has in place of the library's own."""

import math
import posixpath
import re
from itertools import count

from incident_env.kube.client import Output
from incident_env.shell.bash import clock, guarded
from incident_env.shell.bash.grep import grep
from incident_env.shell.bash.host import Stopped
from incident_env.shell.bash.options import Misuse, number, read_input, read_options
from incident_env.shell.bash.shell import Call, Program

_LINE = re.compile(r"[^\n]*+\n|[^\n]+")
_TEMPLATE = re.compile(r"(.*[^X]|)(X{3,})([^X/]*)", re.DOTALL)


def tail(call: Call) -> Output:
    """The library's has no -f."""
    options = read_options(call.arguments, "lines/n= bytes/c= quiet/q follow/f /F", bare_number="n")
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
    if names and options.has("f", "F") and call.shell.host.follows_files:
        try:
            call.shell.host.sleep(math.inf)
        except Stopped:
            if not stdout:  # A stop would lose what there is to print.
                raise
    return Output(stdout)


def mktemp(call: Call) -> Output:
    """Names are numbered, where the library's would be random."""
    options = read_options(call.arguments, "directory/d dry-run/u quiet/q /t /p= suffix/S=")
    template = options.text("", "tmp.XXXXXXXXXX")
    if len(template) > 255 or not (parts := _TEMPLATE.fullmatch(template)):
        raise Misuse(f"too few X's in template '{template}'")
    directory = options.text("p", "/tmp" if options.has("t") or not options.has("") else "")
    start, end = posixpath.join(directory, parts[1]), parts[3] + options.text("S")
    file_system = call.place.file_system()
    try:
        taken = {entry["name"] for entry in file_system.read_dir(posixpath.dirname(call.place.path(start)))}
        call.shell.host.budget.spend(1000 * len(taken))
        names = (f"{start}{place:0{len(parts[2])}}{end}" for place in count(1))
        name = next(name for name in names if posixpath.basename(name) not in taken)
        if options.has("d") and not options.has("u"):
            file_system.mkdir(call.place.path(name))
        elif not options.has("u"):
            file_system.write_file(call.place.path(name), b"")
    except RuntimeError as error:
        raise Misuse(f"failed to create '{template}': {error}") from None
    return Output(f"{name}\n")


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("awk", "gawk"), guarded.awk),
    **dict.fromkeys(("grep", "egrep", "fgrep"), grep),
    "date": clock.date,
    "find": guarded.find,
    "jq": guarded.jq,
    "ls": guarded.ls,
    "mktemp": mktemp,
    "sed": guarded.sed,
    "sleep": clock.sleep,
    "tail": tail,
    "timeout": clock.timeout,
    "yq": guarded.yq,
}
