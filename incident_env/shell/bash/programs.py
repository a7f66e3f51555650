"""The programs that every shell has in place of the library's own."""

import posixpath
import re
from itertools import count

from incident_env.kube.client import Output
from incident_env.shell.bash import clock, guarded
from incident_env.shell.bash.call import Call, Misuse, Program
from incident_env.shell.bash.grep import grep
from incident_env.shell.bash.options import read_options
from incident_env.shell.bash.tail import tail

_TEMPLATE = re.compile(r"(.*[^X]|)(X{3,})([^X/]*)", re.DOTALL)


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
        call.host.budget.spend(1000 * len(taken))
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
