"""Gives a topology the sizes that it does not state, so that it is healthy under its traffic."""

import math

from incident_env.catalog.demand import Demand, stretch
from incident_env.catalog.fields import LARGEST, QUEUES, STORES
from incident_env.catalog.topology import (
    MAX_REPLICAS,
    MAX_THREADS,
    USUAL_TIMEOUT_MS,
    Call,
    Endpoint,
    Service,
    Topology,
)

BUSIEST = 0.4  # share of its CPU that a service may use: room for a peak, noise and a rolling update at once
SMALL_PODS = (0.1, 0.25, 0.5)  # cores; larger ones come in powers of two
LARGEST_POD = 2.0  # cores, past which an application gets more pods
SPARE = 5.0  # threads and connections, over those in use on average
PATIENCE = 12.0  # a timeout, over the time of its callee's slowest kind of request
TIMEOUT_STEP_MS = 250.0


def sized(topology: Topology, shortest_timeout_ms: float = USUAL_TIMEOUT_MS) -> Topology:
    """With replicas, CPU, threads, pools and timeouts to suit the load. What is stated is kept."""
    demand = Demand(topology)
    rates = demand.rates()
    cores = demand.cores(rates)
    pods = {name: _pods(service, cores[name]) for name, service in topology.services.items()}
    stretches = {name: stretch(cores[name], cpu, replicas) for name, (cpu, replicas) in pods.items()}
    occupancy = demand.occupancy(rates, stretches)
    calls = _timed_calls(topology, demand, stretches, shortest_timeout_ms)
    services = {}
    for name, service in topology.services.items():
        (cpu, replicas), used = pods[name], occupancy[name]
        operations = {
            label: operation.model_copy(update={"calls": calls[name, label]})
            if operation.calls
            else operation
            for label, operation in service.operations.items()
        }
        sizes = {
            "threads": _slots(service, "threads", used.threads / replicas),
            "pool": _slots(service, "pool", used.connections / replicas),
        }
        services[name] = service.model_copy(
            update={"cpu": cpu, "replicas": replicas, "operations": operations, **sizes}
        )
    return topology.model_copy(update={"services": services})


def _pods(service: Service, cores: float) -> tuple[float, int]:
    """The CPU limit of each pod, and how many there are."""
    stated, wanted = service.model_fields_set, min(LARGEST, cores / BUSIEST)
    replicas = service.replicas
    if "replicas" not in stated:
        store = service.kind in STORES  # it grows by a larger pod, where it may
        largest_pod = service.cpu if "cpu" in stated else math.inf if store else LARGEST_POD
        replicas = max(math.ceil(min(wanted / largest_pod, MAX_REPLICAS)), 1 if store else 2)
        if scaler := service.autoscaler:
            replicas = min(max(replicas, scaler.min), scaler.max)
    if "cpu" in stated:
        return service.cpu, replicas
    each = wanted / replicas
    if each <= SMALL_PODS[-1]:
        return next(cpu for cpu in SMALL_PODS if cpu >= each), replicas
    return float(1 << (math.ceil(each) - 1).bit_length()), replicas


def _slots(service: Service, field: str, in_use: float) -> int:
    """Threads or connections of a pod: the usual number, or as many times that as it needs."""
    usual: int = getattr(service, field)
    if field in service.model_fields_set:
        return usual
    return usual * max(math.ceil(min(MAX_THREADS, SPARE * in_use) / usual), 1)


def _timed_calls(
    topology: Topology, demand: Demand, stretches: dict[str, float], shortest_ms: float
) -> dict[Endpoint, list[Call]]:
    """Timeouts nest: a caller waits longer than its callee does for any call, retries included."""
    slowest_ms = demand.latencies_ms(stretches, every_call=True)
    calls: dict[Endpoint, list[Call]] = {}
    longest_wait_ms: dict[Endpoint, float] = {}
    for key, operation in reversed(demand.operations.items()):
        calls[key] = []
        for call in operation.calls:
            if "timeout_ms" not in call.model_fields_set:
                callee = topology.callee(call)
                needed_ms = max(PATIENCE * demand.waited_ms(callee, slowest_ms), longest_wait_ms[callee])
                steps = min(LARGEST, needed_ms) // TIMEOUT_STEP_MS + 1
                call = call.model_copy(update={"timeout_ms": max(steps * TIMEOUT_STEP_MS, shortest_ms)})
            calls[key].append(call)
        handed_over = topology.services[key[0]].kind in QUEUES
        awaited = [call for call in calls[key] if not (call.background or handed_over)]
        longest_wait_ms[key] = max((call.timeout_ms * (1 + call.retries) for call in awaited), default=0.0)
    return calls
