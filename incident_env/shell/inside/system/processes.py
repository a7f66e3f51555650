"""`ps`, `top`, `kill`, `pgrep` and `pkill`."""

import re

from incident_env.kube.client import Output
from incident_env.shell.inside.arguments import Failure, Misuse, Options, Unsupported, columns, lines, number
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.system.resources import machine_memory_mb, memory_rows
from incident_env.shell.inside.system.table import Entry, processes_in

_ENDING = ("1", "2", "3", "9", "15", "HUP", "INT", "QUIT", "KILL", "TERM")
_SIGNAL = re.compile(r"-(?:SIG)?([0-9]{1,2}|[A-Z][A-Z0-9]{2,})")
_ALIASES = {
    "pcpu": "%cpu",
    "pmem": "%mem",
    "args": "command",
    "cmd": "command",
    "uid": "user",
    "stime": "start",
}
_USUAL_FIELDS = "user,pid,%cpu,%mem,rss,stat,start,time,command"


def _fields(context: Context, entry: Entry) -> dict[str, object]:
    age_s = int(max(context.cluster.now_s - entry.since_s, 0))
    return {
        "user": entry.user or "root",
        "pid": entry.pid,
        "ppid": int(entry.pid != 1),
        "%cpu": f"{100 * entry.cores:.1f}",
        "%mem": f"{100 * entry.memory_mb / machine_memory_mb(context):.1f}",
        "rss": round(1024 * entry.memory_mb),
        "stat": "R" if entry.cores > 0.5 else "S",
        "start": f"{context.moment(entry.since_s):{'%H:%M' if age_s < 86_400 else '%b%d'}}",
        "time": "{}:{:02}".format(*divmod(int(age_s * entry.cores), 60)),
        "etime": f"{age_s // 86_400}-".removeprefix("0-")
        + f"{age_s // 3600 % 24:02}:{age_s // 60 % 60:02}:{age_s % 60:02}",
        "comm": entry.name,
        "command": entry.command,
    }


def _table(context: Context, entries: list[Entry], names: str, *, headed: bool = True) -> str:
    known = _fields(context, Entry(0, 0, "", 0.0, 0.0, 0.0))
    fields = [_ALIASES.get(each, each) for each in names.lower().split(",")]
    if unknown := [each for each in fields if each not in known]:
        raise Unsupported(f"the field '{unknown[0]}'", ", ".join(known))
    rows = [[own[name] for name in fields] for own in (_fields(context, each) for each in entries)]
    return columns([[each.upper() for each in fields]] * headed + rows)


def _in_order(entries: list[Entry], key: str) -> list[Entry]:
    name = _ALIASES.get(key.lstrip("+-").lower(), key.lstrip("+-").lower())
    if not (field := {"%cpu": "cores", "%mem": "memory_mb", "rss": "memory_mb", "pid": "pid"}.get(name)):
        raise Unsupported(f"sorting by '{key}'", "%cpu, %mem, rss or pid")
    return sorted(entries, key=lambda each: getattr(each, field), reverse=key.startswith("-"))


def ps(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "/e /A /a /f /u /x /w /l format/o= pid/p= sort= no-headers forest")
    if unknown := [each for each in options.words if not re.fullmatch("[auxwfe]+", each)]:
        raise Unsupported(f"'{unknown[0]}'")
    entries = _in_order(processes_in(context), options.text("sort", "pid"))
    if options.has("pid"):
        entries = [each for each in entries if str(each.pid) in options.text("pid").split(",")]
    usual = "user,pid,ppid,%cpu,start,time,command" if options.has("f") else _USUAL_FIELDS
    names = ",".join(options.every("format")) or usual
    headed = not (options.has("no-headers") or "=" in names)
    return Output(_table(context, entries, names.replace("=", ""), headed=headed), status=int(not entries))


def top(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "/b /c /n= /d= /o= /w=")
    entries = _in_order(processes_in(context), f"-{options.text('o', '%cpu')}")
    cores, (total, used, free, cache) = sum(each.cores for each in entries), memory_rows(context)
    busy = min(100_000 * cores / context.node.allocatable["cpu"], 100.0)
    heading = [
        f"top - {context.moment(context.cluster.now_s):%H:%M:%S}, load average: {cores:.2f}",
        f"Tasks: {len(entries)} total",
        f"%Cpu(s): {busy:.1f} us, {100 - busy:.1f} id",
        f"MiB Mem : {total:.1f} total, {free:.1f} free, {used:.1f} used, {cache:.1f} buff/cache",
        "",
    ]
    return Output(lines(heading) + _table(context, entries, "pid,user,rss,stat,%cpu,%mem,time,command"))


def _signalled(arguments: list[str]) -> tuple[bool, list[str]]:
    """Whether the signal ends a process, and the other arguments."""
    if arguments[:1] in (["-s"], ["--signal"]) and len(arguments) > 1:
        arguments = [f"-{arguments[1].upper()}", *arguments[2:]]
    if not (arguments and (signal := _SIGNAL.fullmatch(arguments[0]))):
        return True, arguments
    if signal[1] not in (*_ENDING, "0"):
        raise Unsupported(f"the signal {signal[1]}", "TERM or KILL")
    return signal[1] != "0", arguments[1:]


def _end(entries: list[Entry]) -> None:
    for entry in entries:
        if not entry.end:
            raise Misuse(f"({entry.pid}) - Operation not permitted")
        entry.end()


def kill(context: Context, arguments: list[str], stdin: str) -> Output:
    ends, words = _signalled(arguments)
    if not (pids := [int(number(each)) for each in words]):
        raise Misuse("usage: kill [-SIGNAL] PID...")
    entries = {each.pid: each for each in processes_in(context)}
    _end([entries[pid] for pid in pids if pid in entries and ends])
    missing = [f"kill: ({pid}) - No such process" for pid in pids if pid not in entries]
    return Output(stderr=lines(missing), status=int(bool(missing)))


def _matching(context: Context, options: Options) -> list[Entry]:
    """A pattern is text, in which `|` and `.*` have their usual meaning."""
    if len(options.words) != 1:
        raise Misuse("give one pattern")
    choices = [each.strip("^$").split(".*") for each in options.words[0].split("|")]

    def matches(text: str) -> bool:
        return (
            [text] in choices
            if options.has("exact")
            else any(all(part in text for part in each) for each in choices)
        )

    found = [
        each for each in processes_in(context) if matches(each.command if options.has("full") else each.name)
    ]
    if not found:
        raise Failure("")
    return found


def pgrep(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "full/f exact/x list-name/l list-full/a")
    named = options.has("list-name", "list-full")
    return Output(
        lines(f"{each.pid} {each.command}" if named else each.pid for each in _matching(context, options))
    )


def pkill(context: Context, arguments: list[str], stdin: str) -> Output:
    ends, rest = _signalled(arguments)
    found = _matching(context, Options(rest, "full/f exact/x"))
    _end(found if ends else [])
    return Output()
