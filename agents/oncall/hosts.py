"""What no object shows: the daemons, disks, packet filters and stray processes of nodes and pods."""

import re
import shlex
from collections.abc import Iterator

from .hypothesis import Hypothesis, together
from .scene import Scene
from .survey import selector_of
from .terminal import Steps, excerpt, run

_LOOK = "tc qdisc show; iptables -S; ps aux"
_AS_ROOT = "sudo " + _LOOK.replace("; ", "; sudo ")
_ODD = "^## |netem|DROP|REJECT|stress|failed|inactive"
_END_STRESS = "pkill stress"
_KUBELET_CONFIG = "/var/lib/kubelet/config.yaml"


def is_suspected(scene: Scene) -> bool:
    """Whether a node is unwell, cannot start a pod, or is given none though no scheduler objects."""
    stuck = [each.name for each in scene.down if scene.unwell(each.name).get("phase") == "Pending"]
    return any(each["trouble"] for each in scene.every("Node")) or any(
        scene.events(name, "FailedCreatePodSandBox") or not scene.events(name) for name in stuck
    )


def nodes(scene: Scene) -> Steps[list[Hypothesis]]:
    names = " ".join(each["name"] for each in scene.every("Node"))
    text = yield from run(
        f'for node in {names}; do echo "## $node"; ssh $node \'systemctl list-units --all;'
        f" {_AS_ROOT}'; done 2>&1"
        f" | grep -E '{_ODD}'",
        f"{_lead(scene)}. A node could be behind that, so I look on each for stopped daemons,"
        " shaped or dropped "
        "traffic and stray processes.",
    )
    found = []
    for node, lines in _sections(text):
        repairs = list(_repairs(lines))
        for unit in re.findall(r"(?m)^\W*([\w-]+)\.service +loaded +(?:failed|inactive)", lines):
            repairs += [f"systemctl start {unit}", *["chronyc makestep"] * ("chrony" in unit)]
        if repairs:
            repair = f"ssh {node} {shlex.quote(together(*(f'sudo {each}' for each in repairs)))}"
            # A node shows the processes of its pods too, so a stray one is looked for there first.
            weight = 0.5 if repairs == [_END_STRESS] else 1.0
            evidence = f"The node {node} shows {excerpt(lines)}."
            found.append(Hypothesis(f"node/{node}", None, evidence, repair, weight=weight))
    if found:  # What has struck several nodes is over only when all are mended.
        return [found[0]._replace(repair=together(*(each.repair for each in found)))]
    return []


def full_nodes(scene: Scene) -> Steps[list[Hypothesis]]:
    found = []
    for node in scene.every("Node"):
        name = node["name"]
        if not any("Pressure" in each for each in node["trouble"]):
            continue
        text = yield from run(
            f"ssh {name} 'df -h /; cat {_KUBELET_CONFIG}; sudo find /var /tmp /home /opt -type f -size +1G'",
            f"The node {name} reports {node['trouble'][0]}. Is it really full, or is its threshold wrong?",
        )
        if wrong := re.search(r'(\w+\.available): "?([3-9]\d%|\d+Gi)', text):
            usual = "10%" if "%" in wrong[2] else "100Mi"
            evidence = f"The kubelet of {name} evicts pods when {wrong[1]} is below {wrong[2]}."
            edit = f"sudo sed -i '/{wrong[1]}/s/{wrong[2]}/{usual}/' {_KUBELET_CONFIG}"
            repair = f"{edit}; sudo systemctl restart kubelet"
        else:
            # Only logs and scratch files are safe to empty.
            files = re.findall(r"(?m)^/(?:var/log|var/tmp|var/crash|tmp)/\S+$", text)
            evidence = f"The disk of {name} is filled by {', '.join(files)}."
            repair = together(*(f"sudo truncate -s 0 {each}" for each in files))
        if repair:
            found.append(Hypothesis(f"node/{name}", None, evidence, f"ssh {name} {shlex.quote(repair)}"))
    return found


def pods(scene: Scene) -> Steps[list[Hypothesis]]:
    suspects = [each for each in scene.likeliest(0.4) if each.ready][:8]
    if not suspects:
        return []
    text = yield from run(
        'look() { for pod in $(kubectl -n $1 get pods -l $2 -o name); do echo "## $pod";'
        f" kubectl -n $1 exec $pod -- sh -c '{_LOOK}' 2>/dev/null; done; }};"
        f" {{ {together(*(f'look {each.ns} {selector_of(each.selector)}' for each in suspects))}; }}"
        f" | grep -E '{_ODD}'",
        f"{_lead(scene)}, and no object explains it."
        " I look inside the suspects' pods for shaped or dropped traffic "
        "and stray processes.",
    )
    found: dict[str, Hypothesis] = {}
    for pod, lines in _sections(text):
        workload = scene.workloads.get(scene.owner_of(pod.removeprefix("pod/")))
        if workload and (repairs := together(*_repairs(lines))):
            repair = f"kubectl -n {workload.ns} exec {pod} -- sh -c {shlex.quote(repairs)}"
            first = found.get(workload.name) or Hypothesis(
                workload.target, None, f"{pod} shows {excerpt(lines)}.", ""
            )
            found[workload.name] = first._replace(repair=together(first.repair, repair))
    return list(found.values())


def _lead(scene: Scene) -> str:
    return scene.symptom(next(iter(scene.suspects))) if scene.suspects else "Users are hurt"


def _sections(text: str) -> list[tuple[str, str]]:
    return re.findall(r"(?m)^## (\S+)\n((?:(?!## ).*\n?)*)", text + "\n")


def _repairs(lines: str) -> Iterator[str]:
    for device in re.findall(r"netem .*?dev (\S+)", lines):
        yield f"tc qdisc del dev {device} root"
    for rule in re.findall(r"(?m)^-A (.*-j (?:DROP|REJECT))", lines):
        yield f"iptables -D {rule}"
    if "stress" in lines:
        yield _END_STRESS
