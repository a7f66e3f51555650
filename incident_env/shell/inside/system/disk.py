"""A machine's files. A large one is a short note of its size, so that any program can move or remove it."""

import posixpath
import re
from collections.abc import Mapping

from incident_env.kube.client import Output
from incident_env.kube.kubelet.machines import USUAL_DISK, set_files
from incident_env.kube.state.machines import Machine
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.bash.files import names_in, read_file, write_file
from incident_env.shell.inside.arguments import Misuse, Options, Unsupported, bytes_in, lines, readable
from incident_env.shell.inside.context import Context, Program

MAX_KEPT = 500_000  # characters in all of a machine's files

_USUAL_SIZE = 100 * 2**30
_NOTE = re.compile(r"\[([0-9]{1,15}) bytes, which cannot be shown here\]\n")
# The shares of what is usually in use. These folders' files are not kept.
_FOLDERS = {"/var/lib/containerd": 0.72, "/usr": 0.14, "/var/lib/kubelet": 0.06, "/var/log": 0.08}
_VIRTUAL = ("/bin", "/dev", "/proc", "/usr/bin")


def size_of(machine: Machine) -> float:
    """Of its disk, in bytes."""
    return machine.allocatable.get("ephemeral-storage", 0) / 1000 or _USUAL_SIZE


def files_under(context: Context) -> dict[str, str]:
    """The machine's files, where the command finds them."""
    if context.root is None:
        return {}
    machine = context.node
    notes = {
        path: f"[{round(share * size_of(machine))} bytes, which cannot be shown here]\n"
        for path, share in machine.large_files.items()
    }
    folders = {f"{each}/.keep": "" for each in _FOLDERS}
    return {context.root + path: text for path, text in {**folders, **machine.files, **notes}.items()}


def sync(context: Context) -> None:
    """Let the machine hear of what the command has done so far to the files that it began with."""
    if context.root is not None:
        keep(context, {path: text for path in context.seen if (text := read_file(path)) is not None})


def keep(context: Context, left: Mapping[str, str]) -> str:
    """Only what the command itself has changed is passed on. Gives a complaint if that is too much."""
    machine, root = context.node, context.root or ""
    left = {path: text for path, text in left.items() if path.startswith(f"{root}/")}
    files, large_files = dict(machine.files), dict(machine.large_files)
    for path in [each for each in {**context.seen, **left} if context.seen.get(each) != left.get(each)]:
        own = path.removeprefix(root)
        files.pop(own, None)
        large_files.pop(own, None)
        if note := _NOTE.match(left.get(path, "")):
            large_files[own] = min(int(note[1]) / size_of(machine), 1.0)
        elif path in left:
            files[own] = left[path]
    if sum(map(len, (*files, *files.values(), *large_files))) > MAX_KEPT:
        return f"a node's files may hold {MAX_KEPT} characters in all, so they are as they were\n"
    context.seen = left
    if (files, large_files) != (machine.files, machine.large_files):
        set_files(context.cluster, machine, files, large_files)
    return ""


def _sizes() -> dict[str, int]:
    """Of each file that the command has now."""
    entries = CALLER.get().shell.entries(_VIRTUAL)
    texts = {each.path: each.content.decode(errors="replace") for each in entries if each.kind == "file"}
    return {path: int(note[1]) if (note := _NOTE.match(text)) else len(text) for path, text in texts.items()}


def _whole(name: str) -> str:
    return "/" + posixpath.normpath(CALLER.get().path(name)).lstrip("/")


def du(context: Context, arguments: list[str], stdin: str) -> Output:
    given = Options(arguments, "summarize/s human-readable/h all/a one-file-system/x max-depth/d= /k /m")
    files, depth = _sizes(), 0 if given.has("summarize") else given.number("max-depth", 99)
    for folder, share in _FOLDERS.items():
        files[f"{context.root}{folder}/.keep"] = round(share * USUAL_DISK * size_of(context.node))
    said, missing = [], []
    for name in given.words or ["."]:
        top, totals = _whole(name).rstrip("/"), dict[str, int]()
        for path, size in files.items():
            parts = path.removeprefix(top).split("/") if f"{path}/".startswith(f"{top}/") else []
            listed = len(parts) - (len(parts) > 1 and not (given.has("all") and parts[-1] != ".keep"))
            for end in range(1, int(min(listed, depth + 1)) + 1):
                place = "/".join([name.rstrip("/"), *parts[1:end]]) or "/"
                totals[place] = totals.get(place, 0) + size
        if not totals and names_in(top or "/") is None and read_file(top) is None:
            missing.append(f"du: cannot access '{name}': No such file or directory")
            continue
        for place, size in sorted((totals or {name: 0}).items(), reverse=True):
            blocks = max(size, 4096) >> (20 if given.has("m") else 10)
            said.append(f"{readable(max(size, 4096)) if given.has('human-readable') else blocks}\t{place}")
    return Output(lines(said), lines(missing), int(bool(missing)))


def ls(context: Context, arguments: list[str], stdin: str) -> Output:
    """The shell's own, with the size that a large file stands for."""
    letters = "".join(each for each in arguments if re.fullmatch(r"-\w+", each))
    plain = [re.sub("[hS]", "", each) if re.fullmatch(r"-\w+", each) else each for each in arguments]
    output = _of_shell("ls", [each for each in plain if each != "-"])
    sizes, names = _sizes(), [each for each in arguments if not each.startswith("-")] or ["."]
    folder, said = names[0], []
    for line in output.stdout.splitlines():
        folder = line[:-1] if line.endswith(":") else folder
        if parts := re.fullmatch(r"(-\S+) +([0-9]+) (\S+ \S+) (.+)", line):
            paths = _whole(posixpath.join(folder, parts[4])), _whole(parts[4])
            size = next((sizes[each] for each in paths if each in sizes), int(parts[2]))
            line = f"{parts[1]} {readable(size) if 'h' in letters else size:>8} {parts[3]} {parts[4]}"
        said.append(line)
    return output._replace(stdout=lines(said))


def find(context: Context, arguments: list[str], stdin: str) -> Output:
    """The shell's own, which is given the names of the files that are large enough in place of a size."""
    arguments = [each for each in arguments if each != "-xdev"]
    if "-size" in arguments[:-1]:
        place = arguments.index("-size")
        if not re.fullmatch(r"\+[0-9]+[kMG]", size := arguments[place + 1]):
            raise Unsupported(f"-size {size}", "a size such as +100M")
        names = [posixpath.basename(path) for path, own in _sizes().items() if own > bytes_in(size[1:])]
        tests = [word for name in names or ["/"] for word in ("-o", "-name", name)][1:]
        arguments[place : place + 2] = ["(", *tests, ")"]
    return _of_shell("find", arguments)


def _of_shell(name: str, arguments: list[str]) -> Output:
    return CALLER.get().shell.start([name, *arguments], "", hidden=name)


def truncate(context: Context, arguments: list[str], stdin: str) -> Output:
    given = Options(arguments, "size/s=")
    if bytes_in(given.text("size")) or not given.words:
        raise Unsupported("that", "`truncate -s 0 FILE...`")
    for name in given.words:
        try:
            write_file(name, "")
        except OSError:
            raise Misuse(f"cannot open '{name}' for writing: No such file or directory") from None
    return Output()


PROGRAMS: dict[str, Program] = {"du": du, "ls": ls, "find": find, "truncate": truncate}
