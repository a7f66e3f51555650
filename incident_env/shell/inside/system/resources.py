"""`df`, `free` and `id`."""

import math

from incident_env.kube.api.kinds import CLAIM
from incident_env.kube.api.objects import dig
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.client import Output
from incident_env.kube.kubelet.machines import disk_used
from incident_env.kube.kubelet.usage import node_use
from incident_env.shell.inside.arguments import Options, columns, readable
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.system import disk
from incident_env.shell.inside.system.table import user_in

_CACHED = 0.4  # share of the memory that no process uses


def machine_memory_mb(context: Context) -> float:
    return context.node.allocatable["memory"] / 1000 / MIB


def memory_rows(context: Context) -> tuple[float, float, float, float]:
    """Total, used, free and cached, in MB. A container sees its node's."""
    total = machine_memory_mb(context)
    used = min(node_use(context.cluster, context.node).memory_mb, total)
    return total, used, (total - used) * (1 - _CACHED), (total - used) * _CACHED


def free(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "human/h mebi/m gibi/g kibi/k")
    unit = 1024 if options.has("gibi") else 1 if options.has("mebi") else 1 / 1024
    total, used, unused, cached = memory_rows(context)
    sizes = [
        f"{readable(each * MIB)}i" if options.has("human") and each else int(each / unit)
        for each in (total, used, unused, 0, cached, total - used)
    ]
    heading = ["", "total", "used", "free", "shared", "buff/cache", "available"]
    return Output(columns([heading, ["Mem:", *sizes], ["Swap:", 0, 0, 0, "", "", ""]], "   "))


def df(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "human-readable/h /H /k /P print-type/T")
    disk.sync(context)
    mounts = {
        "/": ("overlay" if context.run else "/dev/root", disk.size_of(context.node), disk_used(context.node))
    }
    mounts |= {"/dev/shm": ("shm", 64 * MIB, 0.0), **claims_in(context)}
    around = (
        [each for each in mounts if f"{path}/".startswith(f"{each.rstrip('/')}/")] for path in options.words
    )
    is_human = options.has("human-readable", "H")
    rows = [["Filesystem", "Size" if is_human else "1K-blocks", "Used", "Avail", "Use%", "Mounted on"]]
    for path in [max(each, key=len, default="/") for each in around] or mounts:
        device, size, used = mounts[path]
        sizes = (
            readable(each) if is_human else str(int(each / 1024))
            for each in (size, size * used, size * (1 - used))
        )
        rows.append([device, *sizes, f"{math.ceil(round(100 * used, 4))}%", path])
    if options.has("print-type"):
        types = {"Filesystem": "Type", "overlay": "overlay", "shm": "tmpfs"}
        rows = [[device, types.get(device, "ext4"), *rest] for device, *rest in rows]
    return Output(columns(rows, "  "))


def claims_in(context: Context) -> dict[str, tuple[str, float, float]]:
    """By where each is mounted, its device, its size and the share in use."""
    run, container, scene = context.run, context.container, context.cluster.scene
    if not (run and container):
        return {}
    frames = scene.group_frames(run.component, scene.tick) if run.component else []
    used = min(max((each.disk for each in frames), default=0.01), 1.0)
    names = {
        each["name"]: dig(each, "persistentVolumeClaim", "claimName")
        for each in run.pod["spec"].get("volumes", ())
    }
    found: dict[str, tuple[str, float, float]] = {}
    for mount in container.spec.get("volumeMounts", ()):
        if claim := context.cluster.store.get(CLAIM, (run.key[0], names.get(mount["name"]) or "")):
            size = amount(dig(claim, "status", "capacity", "storage", default=0))
            found[mount["mountPath"]] = f"/dev/nvme{len(found) + 1}n1", size, used
    return found


def identity(context: Context, arguments: list[str], stdin: str) -> Output:
    options = Options(arguments, "user/u name/n")
    user = user_in(context.run, context.container) if context.run and context.container else 0
    if options.has("user"):
        return Output("root\n" if options.has("name") and not user else f"{user}\n")
    return Output(f"uid={user or '0(root)'} gid=0(root) groups=0(root)\n")
