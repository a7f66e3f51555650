"""What the kernel tells of a container or a node: its files under /proc and /sys, its load and its ports."""

import math
import re

from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.client import Output
from incident_env.kube.kubelet.executing import KUBELET_PORT
from incident_env.kube.kubelet.usage import node_use, use_of
from incident_env.kube.state.machines import KUBELET
from incident_env.kube.state.needs import stated
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.inside.arguments import Options, Unsupported, columns, lines
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.system.resources import memory_rows
from incident_env.shell.inside.system.table import processes_in
from incident_env.telemetry.cgroups import PERIOD_US
from incident_env.world.pods import CLUSTER_FOUNDED_S

_ASKED_FOR = re.compile(r"/(?:proc|sys)\b|os-release")
_RELEASE = (
    'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nNAME="Debian GNU/Linux"\nID=debian\nVERSION_ID="12"\n'
)
_SSH_PORT = 22


def kernel_files(context: Context, command: list[str]) -> dict[str, str]:
    """Most commands name none of them, and are spared their cost."""
    if not any(map(_ASKED_FOR.search, command)):
        return {}
    total, used, free, cached = memory_rows(context)
    memory = {"MemTotal": total, "MemFree": free, "MemAvailable": total - used, "Cached": cached}
    files = {
        "/etc/os-release": _RELEASE,
        "/proc/meminfo": lines(f"{name + ':':<16}{int(1024 * mb):>8} kB" for name, mb in memory.items()),
        "/proc/loadavg": f"{' '.join([_load(context)] * 3)} 1/{len(context.node.pods) + 100} 1\n",
    }
    return files | _of_first_process(context) | _of_cgroup(context)


def _of_first_process(context: Context) -> dict[str, str]:
    if not (processes := processes_in(context)):
        return {}
    first, process = processes[0], context.container and context.container.process
    environment = process.environment if process else {}
    status = {"Name": first.name, "Pid": 1, "Uid": first.user, "VmRSS": f"{int(1024 * first.memory_mb)} kB"}
    return {
        "/proc/1/cmdline": "".join(f"{word}\0" for word in first.command.split()),
        "/proc/1/comm": f"{first.name}\n",
        "/proc/1/environ": "".join(f"{name}={value}\0" for name, value in environment.items()),
        "/proc/1/status": lines(f"{name}:\t{value}" for name, value in status.items()),
    }


def _of_cgroup(context: Context) -> dict[str, str]:
    if not (context.run and context.container):
        return {}
    limits, use = (
        stated(context.container.spec, "limits"),
        use_of(context.cluster, context.run, context.container),
    )
    cores, memory = (amount(limits.get(each, 0)) for each in ("cpu", "memory"))
    return {
        "/sys/fs/cgroup/cpu.max": f"{round(cores * PERIOD_US) or 'max'} {PERIOD_US:.0f}\n",
        "/sys/fs/cgroup/memory.max": f"{round(memory) or 'max'}\n",
        "/sys/fs/cgroup/memory.current": f"{round(use.memory_mb * MIB)}\n",
    }


def _load(context: Context) -> str:
    return f"{node_use(context.cluster, context.node).cores:.2f}"


def uptime(context: Context, arguments: list[str], stdin: str) -> Output:
    Options(arguments, "")
    now_s = context.cluster.now_s
    days, load = math.floor((now_s - CLUSTER_FOUNDED_S) / 86_400), ", ".join([_load(context)] * 3)
    return Output(f" {context.moment(now_s):%H:%M:%S} up {days} days,  0 users,  load average: {load}\n")


def hostname(context: Context, arguments: list[str], stdin: str) -> Output:
    options, run = Options(arguments, "ip-address/i all-ip-addresses/I short/s fqdn/f"), context.run
    if options.words:
        raise Unsupported("setting the name")
    if options.has("ip-address", "all-ip-addresses"):
        return Output(f"{run.address if run else context.node.address}\n")
    return Output(f"{CALLER.get().host.name}\n")


def listeners(context: Context, arguments: list[str], stdin: str) -> Output:
    """`ss` and `netstat`."""
    options = Options(arguments, "listening/l all/a tcp/t udp/u numeric/n processes/p /4")
    if not options.has("listening", "all"):
        raise Unsupported("listing connections", "-l, or the store's own client")
    if context.run:
        processes = [each.process for each in context.run.containers if each.listening]
        ports = sorted({port for each in processes if each for port in each.ports})
    else:
        ports = [_SSH_PORT, *[KUBELET_PORT] * context.node.runs(KUBELET)]
    rows = [["LISTEN", 0, 4096, f"0.0.0.0:{port}", "0.0.0.0:*"] for port in ports]
    heading = ["State", "Recv-Q", "Send-Q", "Local Address:Port", "Peer Address:Port"]
    return Output(
        columns([heading, *rows], "  "), "only listening sockets are shown here\n" * options.has("all")
    )
