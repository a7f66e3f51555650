"""`stress` and `stress-ng`."""

import math
import re

from incident_env.catalog.vocabulary import Lever
from incident_env.kube.api.quantities import MIB
from incident_env.kube.client import Output
from incident_env.kube.inputs import MOST_BURN
from incident_env.kube.kubelet.machines import check_pressure
from incident_env.kube.kubelet.processes import size_of
from incident_env.kube.software.state import set_tampering
from incident_env.kube.state.software import Hog, Levers
from incident_env.shell.inside.arguments import Misuse, Options, Unsupported, bytes_in
from incident_env.shell.inside.context import Context, steady
from incident_env.shell.inside.system.table import end_hog

MOST_HOGS = 16  # in one pod or on one node

_FLAGS = "cpu/c= cpu-load/l= vm/m= vm-bytes= vm-hang= vm-keep timeout/t= quiet/q verbose/v metrics-brief"
_DURATION = re.compile(r"([0-9]{1,9})([smhd]?)")
_UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}


def stress(name: str, context: Context, arguments: list[str], stdin: str) -> Output:
    options, cluster = Options(arguments, _FLAGS), context.cluster
    if (
        options.words
        or not options.has("cpu", "vm")
        or not (timeout := _DURATION.fullmatch(options.text("timeout", "0")))
    ):
        raise Misuse("usage: stress [--cpu N] [--vm N --vm-bytes SIZE] [--timeout TIME]")
    lasts_s, all_cores = (
        int(timeout[1]) * _UNITS_S[timeout[2]] or math.inf,
        context.node.allocatable["cpu"] / 1000,
    )
    spinning, holding = options.number("cpu", 0) or all_cores * options.has("cpu"), options.number("vm", 0)
    cores = min(spinning * min(options.number("cpu-load", 100), 100) / 100, all_cores)
    memory_mb = holding * bytes_in(options.text("vm-bytes", "256M")) / MIB
    command = " ".join([name, *arguments])
    hog = Hog(20 + steady(3000, cluster.luck()), command, cluster.now_s, cores, memory_mb)
    saying = f"{name}: info: [{hog.pid}] dispatching hogs: {spinning:g} cpu, 0 io, {holding:g} vm, 0 hdd\n"
    if context.is_own:
        context.hog = hog
        return context.stay(lasts_s, saying)
    keep_running(context, hog, lasts_s)
    return Output(saying)


def keep_running(context: Context, hog: Hog, lasts_s: float = math.inf) -> None:
    """It outlives the command that started it."""
    cluster, run, place = context.cluster, context.run, context.run or context.node
    if run and not (run.component or context.is_own):
        raise Unsupported(
            "starting this by hand in a pod that is none of the services", "the container's command"
        )
    # A container's own command starts it anew each time.
    others = [each for each in place.tampering.hogs if not (context.is_own and each.command == hog.command)]
    if len(others) >= MOST_HOGS and not context.is_own:
        raise Misuse("fork failed: Resource temporarily unavailable")
    hog = hog._replace(levers=_levers(context, hog))
    set_tampering(cluster, place, place.tampering._replace(hogs=(*others, hog)))
    cluster.agenda.at(cluster.now_s + lasts_s, end_hog, (run.key if run else context.node.name, hog.pid))
    cluster.agenda.wake(check_pressure, context.node.name)


def _levers(context: Context, hog: Hog) -> Levers:
    """On a node it needs none, since pods there feel what is left of the machine."""
    if not (context.run and context.container and (component := context.run.component)):
        return ()
    cores, memory_mb = size_of(component, context.container.spec)
    free_mb = max(memory_mb - component.spec.memory_mb * component.spec.memory_used, 1.0)
    levers = (
        (Lever.CPU_BURN, min(hog.cores / cores, MOST_BURN)),
        (Lever.MEMORY_HELD, min(hog.memory_mb / free_mb, 1.0)),
    )
    return tuple(each for each in levers if each[1])
