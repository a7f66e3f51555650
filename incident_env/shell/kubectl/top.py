"""`kubectl top`."""

from operator import itemgetter

from incident_env.kube import reading
from incident_env.kube.kind import Item
from incident_env.kube.kinds.nodes import NODES, capacity
from incident_env.kube.kinds.pods import PODS, container_name
from incident_env.kube.kinds.usage import NODE_METRICS, POD_METRICS, used
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import selected

TOP_FLAGS = "selector/l= field-selector= all-namespaces/A sort-by= no-headers containers"


def top_pods(run: Invocation) -> None:
    visit, spread, apart = run.visit, not run.namespace, run.on("containers")
    if run.words:
        pod = reading.get(visit, PODS, run.namespace, run.words[0])
        items = [reading.get(visit, POD_METRICS, pod.namespace, pod.name)]
    else:
        items = selected(run, POD_METRICS, run.namespace)
    leading, rows = ["NAMESPACE"] * spread + ["POD"] * apart, []
    for item, millicores, kib in _by_usage(run, items):
        container = [container_name(visit, item.source.pod)] if apart else []
        rows.append(
            [*[item.namespace] * spread, item.name, *container, f"{millicores}m", f"{kib // 1024}Mi", ""]
        )
    if items:
        run.tabulate([*leading, "NAME", "CPU(cores)", "MEMORY(bytes)", ""], rows)
    else:
        run.found_nothing()


def top_nodes(run: Invocation) -> None:
    fields = f"metadata.name={reading.get(run.visit, NODES, '', run.words[0]).name}" if run.words else ""
    items = reading.select(run.visit, NODE_METRICS, "", run.text("selector"), fields)
    cores, memory_mb, _ = capacity(run.visit.scene.system)
    rows = []
    for item, millicores, kib in _by_usage(run, items):
        cpu, memory = f"{millicores // (10 * cores)}%", f"{100 * kib // (1024 * memory_mb)}%"
        rows.append([item.name, f"{millicores}m", cpu, f"{kib // 1024}Mi", memory, ""])
    if not items:
        raise Failure("metrics not available yet")
    run.tabulate(["NAME", "CPU(cores)", "CPU(%)", "MEMORY(bytes)", "MEMORY(%)", ""], rows)


def _by_usage(run: Invocation, items: list[Item]) -> list[tuple[Item, int, int]]:
    if (order := run.text("sort-by")) not in ("", "cpu", "memory"):
        raise Failure("--sort-by accepts only cpu or memory")
    usages = [(item, *used(run.visit, item)) for item in items]
    return sorted(usages, key=itemgetter(1 if order == "cpu" else 2), reverse=True) if order else usages
