"""Our side of the comparison: each sequence is played in its own copy of a sandbox's cluster."""

from dataclasses import replace

from incident_env.engine.state import TICK_S
from incident_env.kube import loop
from incident_env.kube.api.objects import name_of
from incident_env.kube.connection import Connection
from incident_env.kube.kubelet.machines import set_unit
from incident_env.kube.state.machines import KUBELET
from incident_env.raw.incident import fork
from tests.integration.oracle.outlines import KINDS, outline
from tests.integration.oracle.pools import CORES, PRIORITIES, nodes_of, pool_of
from tests.integration.oracle.steps import Sender
from tests.kube.manifests import whole


def played(sandbox, sequence, namespace):
    """The answers and the outline after each step. The first step makes the namespace."""
    cluster, sender = prepared(sandbox, sequence, namespace)
    states = []
    for step in steps_of(sequence):
        answers = sender.send(step)
        loop.advance(cluster, int(sequence.step_s / TICK_S))
        states.append((answers, outline(_objects(sender.client, namespace), exact=sequence.exact)))
    return states


def prepared(sandbox, sequence, namespace):
    cluster, pool = fork(sandbox), pool_of(sequence, namespace)
    sender = Sender(Connection(cluster), namespace, pool)
    add_pool(cluster, pool)
    sender.send([("create", each) for each in PRIORITIES])
    return cluster, sender


def steps_of(sequence):
    return [("create", whole("Namespace", "NS")), *sequence.steps]


def add_pool(cluster, pool):
    """Machines join, and have `CORES` to spare once the platform's daemons are on them."""
    model, joined = list(cluster.machines.values())[-1], []
    for node in nodes_of(pool):
        number = len(cluster.machines)
        own = {"name": name_of(node), "number": number, "address": f"10.9.0.{number}", "registration": node}
        machine = cluster.machines[name_of(node)] = replace(model, **own, pods={}, requested={})
        set_unit(cluster, machine, KUBELET, running=True)
        joined.append(machine)
    loop.settle(cluster)
    loop.advance(cluster, 2)
    for machine in joined:
        machine.allocatable = {**machine.allocatable, "cpu": machine.requested["cpu"] + 1000 * CORES}


def _objects(client, namespace):
    for kind in KINDS:
        for each in client.select(kind, namespace):
            if kind.namespaced or name_of(each).partition("-")[0] == namespace:
                yield kind, each
