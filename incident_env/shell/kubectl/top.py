"""`kubectl top`."""

from incident_env.kube.api.kinds import NODE, NODE_METRICS, POD_METRICS
from incident_env.kube.api.objects import Object, dig, name_of, namespace_of
from incident_env.kube.api.quantities import MIB, amount
from incident_env.kube.printing.cells import UNKNOWN
from incident_env.kube.printing.cluster import usage
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import selected

TOP_FLAGS = "selector/l= field-selector= all-namespaces/A sort-by= no-headers containers show-capacity"

_ORDERS = ("cpu", "memory")


def _cells(metrics: Object) -> tuple[str, str]:
    cores, size = usage(metrics)
    return f"{-(-round(cores * 1e9) // 10**6)}m", f"{int(size) // MIB}Mi"  # millicores are rounded up


def _by_usage(run: Invocation, found: list[Object]) -> list[Object]:
    if not (order := run.text("sort-by")):
        return found
    if order not in _ORDERS:
        raise Failure("--sort-by accepts only cpu or memory")
    return sorted(found, key=lambda each: -usage(each)[_ORDERS.index(order)])


def top_pods(run: Invocation) -> None:
    spread, apart = not run.namespace, run.on("containers")
    if run.words:
        found = [run.client.get(POD_METRICS, run.namespace, run.words[0])]
    elif not (found := selected(run, POD_METRICS, run.namespace)):
        return run.found_nothing()
    rows = []
    for pod in _by_usage(run, found):
        place = [*[namespace_of(pod)] * spread, name_of(pod)]
        if apart:
            containers = _by_usage(run, sorted(pod["containers"], key=lambda each: each["name"]))
            rows += [[*place, each["name"], *_cells(each), ""] for each in containers]
        else:
            rows.append([*place, *_cells(pod), ""])
    return run.tabulate(
        [*["NAMESPACE"] * spread, *["POD"] * apart, "NAME", "CPU(cores)", "MEMORY(bytes)", ""], rows
    )


def top_nodes(run: Invocation) -> None:
    found, nodes = (
        [run.client.get(kind, "", run.words[0])]
        if run.words
        else run.client.select(kind, "", run.text("selector"))
        for kind in (NODE_METRICS, NODE)
    )
    if not found:
        raise Failure("metrics not available yet")
    field = "capacity" if run.on("show-capacity") else "allocatable"
    room = {name_of(node): dig(node, "status", field, default={}) for node in nodes}
    rows = []
    for each in _by_usage(run, found):
        sizes = room.pop(name_of(each), {})
        shares = [
            f"{int(100 * used / whole)}%" if (whole := amount(sizes.get(name, 0))) else UNKNOWN
            for name, used in zip(_ORDERS, usage(each), strict=True)
        ]
        cpu, memory = _cells(each)
        rows.append([name_of(each), cpu, shares[0], memory, shares[1], ""])
    rows += [[name, *[UNKNOWN] * 4, ""] for name in room]
    run.tabulate(["NAME", "CPU(cores)", "CPU(%)", "MEMORY(bytes)", "MEMORY(%)", ""], rows)
