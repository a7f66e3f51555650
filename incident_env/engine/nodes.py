"""Which node a pod runs on."""

from incident_env.engine.jit import entry_point, inlined
from incident_env.engine.noise import NODE_STREAMS, subkey
from incident_env.engine.state import NONE, Clock
from incident_env.engine.tables import Table


@inlined
def open_node(clock: Clock, service: int, turn: int) -> int:
    """One that is not reserved. A service's successive turns go round them all."""
    start = subkey(clock.key, NODE_STREAMS + service, 0)
    return clock.reserved_nodes + (start + turn) % (clock.nodes - clock.reserved_nodes)


@entry_point
def node_of(clock: Table[Clock], service: int, node: int, slot: int, generation: int) -> int:
    """Of the pod in a slot, given its group's `node` and `generation`."""
    return node if node != NONE else open_node(clock[0], service, slot + generation)
