"""`systemctl`, `journalctl`, `chronyc`, `timedatectl` and `crictl`."""

import hashlib
import re

from incident_env.kube.api.times import age
from incident_env.kube.client import Output
from incident_env.kube.kubelet.containers import NO_RUNTIME
from incident_env.kube.kubelet.machines import set_unit
from incident_env.kube.state.machines import KUBELET, RUNTIME, TIME_SERVICE
from incident_env.shell.inside.arguments import Failure, Options, Unsupported, columns, lines
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.system import disk
from incident_env.shell.inside.system.table import pid_of, restart_unit, started_s
from incident_env.world.pods import CLUSTER_FOUNDED_S

INACTIVE, NO_SUCH_UNIT = 3, 4

_SYSTEMCTL_FLAGS = "no-pager no-legend full/l all/a quiet/q now failed type/t= state= lines/n="
_JOURNAL_FLAGS = "unit/u= lines/n= since/S= no-pager pager-end/e catalog/x boot/b full/l reverse/r"
_AGO = re.compile(r"-?([0-9]{1,6}) ?(s|m|h|d)[a-z]*(?: ago)?")
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _unit(name: str) -> str:
    name = name.removesuffix(".service")
    return TIME_SERVICE if name == "chrony" else name


def systemctl(context: Context, arguments: list[str], stdin: str) -> Output:
    options, machine = Options(arguments, _SYSTEMCTL_FLAGS), context.node
    verb, *names = options.words or ["list-units"]
    units = [_unit(each) for each in names]
    if verb == "list-units" or (verb == "status" and not units):
        return _listed(context, options)
    if verb == "daemon-reload":  # No unit's file can change.
        return Output()
    if verb == "is-active" and units:
        states = ["active" if machine.runs(each) else "inactive" for each in units]
        return Output(
            lines(states) * (not options.has("quiet")), status=0 if "active" in states else INACTIVE
        )
    verb = {"enable": "start", "disable": "stop"}.get(verb, verb) if options.has("now") else verb
    if verb not in ("status", "start", "stop", "restart") or not units:
        raise Unsupported("that", "list-units, or status, is-active, start, stop or restart with a unit")
    if unknown := [each for each in units if each not in machine.units]:
        raise Failure(f"Unit {unknown[0]}.service could not be found.", NO_SUCH_UNIT)
    if verb == "status":
        status = 0 if all(map(machine.runs, units)) else INACTIVE
        return Output("\n".join(_status(context, each) for each in units), status=status)
    disk.sync(context)  # A daemon reads its configuration as it starts.
    for unit in units:
        if verb == "restart":
            restart_unit(context.cluster, machine, unit)
        elif machine.runs(unit) != (verb == "start"):
            set_unit(context.cluster, machine, unit, running=verb == "start")
    return Output()


def _listed(context: Context, options: Options) -> Output:
    """Nothing says why a daemon has stopped, so each that has is listed as failed."""
    state = "failed" if options.has("failed") else options.text("state")
    rows = [
        [
            f"{each}.service",
            "loaded",
            *(("active", "running") if context.node.runs(each) else ("failed", "failed")),
            each,
        ]
        for each in sorted(context.node.units)
    ]
    rows = [row for row in rows if not state or state.replace("inactive", "failed") in row[1:4]]
    if options.has("no-legend"):
        return Output(columns(rows))
    return Output(
        columns([["UNIT", "LOAD", "ACTIVE", "SUB", "DESCRIPTION"], *rows])
        + f"\n{len(rows)} loaded units listed.\n"
    )


def _status(context: Context, unit: str) -> str:
    machine = context.node
    stopped_s = machine.units[unit]
    since_s = started_s(machine, unit) if stopped_s is None else stopped_s
    ago = age(context.cluster.now_s - since_s)
    since = f"since {context.moment(since_s):%a %Y-%m-%d %H:%M:%S} UTC; {ago} ago"
    said = [
        f"{'●' if stopped_s is None else '○'} {unit}.service",
        f"     Loaded: loaded (/lib/systemd/system/{unit}.service; enabled)",
        f"     Active: {'active (running)' if stopped_s is None else 'inactive (dead)'} {since}",
        *[f"   Main PID: {pid_of(machine, unit)} ({unit})"] * (stopped_s is None),
    ]
    return lines([*said, "", *[text for _, text in _journal(context, [unit])][-10:]])


def _journal(context: Context, units: list[str]) -> list[tuple[float, str]]:
    machine, entries = context.node, dict[tuple[float, str], None]()
    changes = [(CLUSTER_FOUNDED_S, unit, True) for unit in machine.units] + list(machine.unit_changes)
    stops = [(at_s, unit, False) for unit, at_s in machine.units.items() if at_s is not None]
    for at_s, unit, running in changes + stops:
        if unit in units:
            entries[at_s, f"systemd[1]: {'Started' if running else 'Stopped'} {unit}.service."] = None
    if KUBELET in units and machine.runs(KUBELET):
        kubelet = f"kubelet[{pid_of(machine, KUBELET)}]:"
        for sort, since_s in machine.pressures.items():
            entries[since_s, f'{kubelet} "Eviction manager: attempting to reclaim" condition="{sort}"'] = None
        if (stopped_s := machine.units.get(RUNTIME)) is not None:
            entries[stopped_s, f'{kubelet} "Container runtime sanity check failed" err="{NO_RUNTIME}"'] = None
    in_order = sorted(entries, key=lambda each: each[0])
    return [(at_s, f"{context.moment(at_s):%b %d %H:%M:%S} {machine.name} {text}") for at_s, text in in_order]


def journalctl(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, _JOURNAL_FLAGS)
    if options.words or not (ago := _AGO.fullmatch(options.text("since", "999999d"))):
        raise Unsupported("that", "-u UNIT, -n LINES and --since '10 min ago'")
    since_s = context.cluster.now_s - int(ago[1]) * _UNITS_S[ago[2]]
    units = [_unit(each) for each in options.every("unit")] or list(context.node.units)
    said = [text for at_s, text in _journal(context, units) if at_s >= since_s]
    said = said[max(len(said) - int(options.number("lines", len(said))), 0) :]
    return Output(lines(said[:: -1 if options.has("reverse") else 1] or ["-- No entries --"]))


def chronyc(context: Context, arguments: list[str], stdin: str) -> Output:
    words, machine = Options(arguments, "/a /n").words, context.node
    if words not in (["tracking"], ["makestep"]):
        raise Unsupported("that command", "tracking or makestep")
    if not machine.runs(TIME_SERVICE):
        raise Failure("506 Cannot talk to daemon")
    if words == ["makestep"]:
        set_unit(context.cluster, machine, TIME_SERVICE, running=True)
        return Output("200 OK\n")
    offset_s = machine.clock_offset_s
    offset = f"{abs(offset_s):.9f} seconds {'slow' if offset_s < 0 else 'fast'}"
    said = [
        "Reference ID    : 0A000002 (10.0.0.2)",
        "Stratum         : 3",
        f"System time     : {offset} of NTP time",
    ]
    return Output(lines([*said, "Leap status     : Normal"]))


def timedatectl(context: Context, arguments: list[str], stdin: str) -> Output:
    words, machine = Options(arguments, "no-pager").words, context.node
    if len(words) == 2 and words[0] == "set-ntp" and words[1] in ("true", "on", "false", "off"):
        return systemctl(context, ["start" if words[1] in ("true", "on") else "stop", TIME_SERVICE], "")
    if words not in ([], ["status"]):
        raise Unsupported("that command", "status or set-ntp")
    now, is_served = (
        f"{context.moment(context.cluster.now_s):%a %Y-%m-%d %H:%M:%S} UTC",
        machine.runs(TIME_SERVICE),
    )
    fields = {
        "Local time": now,
        "Universal time": now,
        "Time zone": "Etc/UTC (UTC, +0000)",
        "System clock synchronized": "yes" if is_served and not machine.clock_offset_s else "no",
        "NTP service": "active" if is_served else "inactive",
    }
    return Output(lines(f"{name:>25}: {value}" for name, value in fields.items()))


def crictl(context: Context, arguments: list[str], stdin: str) -> Output:
    options, cluster = Options(arguments, "all/a"), context.cluster
    if options.words != ["ps"]:
        raise Unsupported("that command", "`crictl ps`")
    if not context.node.runs(RUNTIME):
        raise Failure(f"FATA[0000] validate service connection: {NO_RUNTIME}")
    rows: list[list[object]] = [
        ["CONTAINER", "IMAGE", "CREATED", "STATE", "NAME", "ATTEMPT", "POD", "NAMESPACE"]
    ]
    for namespace, pod in context.node.pods:
        for each in cluster.runs[namespace, pod].containers:
            if each.process or (options.has("all") and (each.last or each.ended)):
                name = hashlib.sha256(f"{namespace} {pod} {each.name} {each.restarts}".encode()).hexdigest()[
                    :13
                ]
                created, state = (
                    f"{age(cluster.now_s - each.started_s)} ago",
                    "Running" if each.process else "Exited",
                )
                rows.append(
                    [name, each.spec["image"], created, state, each.name, each.restarts, pod, namespace]
                )
    return Output(columns(rows, "   "))
