"""The repairs that a cause may need, likeliest first, each tried until the alerts stop."""

import json

from .diagnosis import Cause
from .terminal import Terminal

RECENT_S = 3600

_RESTARTED = (
    *(
        "memory_leak",
        "broker_oom",
        "cpu_spike",
        "thread_pool_exhausted",
        "connection_pool_exhausted",
        "deadlock",
    ),
    *("slow_query", "memory_eviction", "long_transaction", "runaway_job", "fenced_producer"),
)
_LEAKS = ("memory_leak", "broker_oom", "thread_pool_exhausted", "connection_pool_exhausted")
_MOVED = (
    "pod_failure",
    "network_loss",
    "network_delay",
    "cpu_stress",
    "memory_stress",
    "clock_skew",
    "isr_churn",
)
_NEVER_A_CHANGE = (
    "pod_failure",
    "network_loss",
    "traffic_surge",
    "lock_contention",
    "poison_message",
    "zombie_consumer",
)
_AGES = (
    '[.items[] | [(.metadata.annotations["deployment.kubernetes.io/revision"] | tonumber), '
    "now - (.metadata.creationTimestamp | fromdate)]] | sort"
)


def _own_repair(terminal: Terminal, cause: Cause) -> str:
    """For a fault that no change brought."""
    name, kubectl, own = cause.service, terminal.kubectl(cause.service), terminal.workloads[cause.service]
    restart = f"{kubectl} rollout restart deploy/{name}"
    larger = json.dumps({"spec": {"resources": {"requests": {"storage": "200Gi"}}}})
    nodes = {node for _, node in own.pods.values()}
    closed = " ".join(sorted(nodes & {*terminal.lost_nodes} or nodes))
    return {
        **dict.fromkeys(_RESTARTED, restart),
        **dict.fromkeys(_MOVED, f"kubectl cordon {closed}; {restart}"),
        **dict.fromkeys(("cert_expired", "credential_rejected"), f"{kubectl} delete secret {name}-identity"),
        "disk_full": f"{kubectl} patch pvc {name} -p '{larger}'",
        "traffic_surge": f"{kubectl} scale deploy/{name} --replicas={3 * own.replicas}",
    }.get(cause.fault_type, cause.repair)


def _repairs(terminal: Terminal, cause: Cause) -> list[str]:
    kubectl, name = terminal.kubectl(cause.service), cause.service
    listing = f"{kubectl} get rs -l {terminal.workloads[name].selector} -o json | jq -c '{_AGES}'"
    ages = json.loads(terminal.run(f"{listing}; {kubectl} logs deploy/{name} --tail=5").splitlines()[0])
    older = [number for number, age_s in ages if age_s > RECENT_S]
    undo = f"{kubectl} rollout undo deploy/{name} --to-revision="
    own = [command] if (command := _own_repair(terminal, cause)) else []
    if cause.fault_type in _NEVER_A_CHANGE or not older:
        return own
    recent = [f"{undo}{older[-1]}"] * (len(older) < len(ages))
    every = [f"{undo}{older[0]}"] * (len(older) > 1)
    if cause.fault_type in _LEAKS:  # Any new pod seems to mend these, so there is no second try.
        return every or recent or own
    return recent + (every + own if cause.fault_type in _MOVED else own + every)


def repair(terminal: Terminal, cause: Cause, late: list[str]) -> None:
    """`late` are the consumers that are behind. More pods help them to work off what has piled up."""
    scaling = [
        f"{terminal.kubectl(each)} scale deploy/{each} --replicas={2 * terminal.workloads[each].replicas}"
        for each in late
        if each == cause.service or cause.fault_type in ("schema_mismatch", "retry_amplification")
    ]
    for command in _repairs(terminal, cause):
        if terminal.steps_left < 2:
            return
        terminal.run("; ".join([command, *scaling[:1], "sleep 120"]))
        scaling = []
        if terminal.alerts and terminal.steps_left > 2:
            terminal.run("sleep 120; " * (4 if late else 1))
        if not terminal.alerts:
            return
