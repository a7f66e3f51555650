"""Who calls whom, from the table of calls and from the workloads' own variables."""

import re
from collections.abc import Iterable

from incident_env.catalog.fields import STORES
from incident_env.catalog.importing.addresses import calls_in_variables
from incident_env.catalog.importing.hints import LOAD_GENERATOR, TOOL, Hint, hint
from incident_env.catalog.importing.inventory import Inventory
from incident_env.catalog.topology import MAX_SERVICES, RESERVED_NAMES
from incident_env.errors import InputError

Graph = dict[str, dict[str, float]]  # each service's callees, and the share of its calls that each gets

_QUEUES = ("kafka", "rabbitmq")
_READS_A_QUEUE = re.compile(r"consumer|group[._-]?id", re.IGNORECASE)


def call_graph(
    inventory: Inventory, table: list[tuple[str, str]], notes: list[str]
) -> tuple[Graph, dict[str, Hint]]:
    """With what each service seems to be."""
    graph: Graph = {}
    for caller, callee in dict.fromkeys(table):
        _connect(graph, inventory.behind(caller), inventory.behind(callee))
    tabled = set(graph)
    graph |= {name: {} for name in inventory.workloads if name not in graph}
    _check(graph)
    images = {name: workload.image.lower() for name, workload in inventory.workloads.items()}
    hints = {name: hint(name, images.get(name, "")) for name in graph}
    generators = {name for name in graph if hints[name].kind == LOAD_GENERATOR}
    tools = {name for name in graph if hints[name].kind == TOOL}
    left_out = generators | (tools - tabled)
    # A server that shares its clients' variables calls none of their addresses.
    clients = [
        name for name in images if hints[name].kind not in STORES and hints[name].runtime not in _QUEUES
    ]
    found = list(calls_in_variables(inventory, clients, left_out))
    for caller, callee in found:
        _connect(graph, [caller], inventory.behind(callee))
    graph = {
        name: {callee: share for callee, share in callees.items() if callee not in left_out}
        for name, callees in graph.items()
        if name not in left_out
    }
    hints |= dict.fromkeys(tools & tabled, Hint(None, None))
    callers = {caller for caller, callee in found if graph.get(caller, {}).keys() & inventory.behind(callee)}
    if not (table or callers):
        notes.append("No list of calls was given (--calls), and no variable holds another service's address.")
    notes += listing("Found calls in the variables, arguments or depends_on of", callers)
    notes += listing("Added, though no manifest has them", graph.keys() - images.keys() if images else ())
    notes += listing(
        "Left out these load generators, since an entry point's rate stands for them", generators
    )
    notes += listing("Left out these tools, which no user waits for", tools - tabled)
    _turn_readers_round(graph, hints, inventory, notes)
    return graph, hints


def listing(what: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(sorted(names))
    return [f"{what}: {listed}."] if listed else []


def _connect(graph: Graph, callers: Iterable[str], callees: dict[str, float]) -> None:
    for caller in callers:
        graph.setdefault(caller, {}).update(callees)
    for callee in callees:
        graph.setdefault(callee, {})


def _check(graph: Graph) -> None:
    if len(graph) > MAX_SERVICES:
        raise InputError(f"found {len(graph):,} services, and a topology may have {MAX_SERVICES:,}")
    if reserved := graph.keys() & RESERVED_NAMES:
        raise InputError(f"'{min(reserved)}' cannot name a service: rename it, or leave that cell empty")


def _turn_readers_round(graph: Graph, hints: dict[str, Hint], inventory: Inventory, notes: list[str]) -> None:
    """A reader knows its queue's address just as a writer does. In a topology, the queue calls the reader."""
    queues = {name for name in graph if hints[name].runtime in _QUEUES}
    called = {callee for caller in graph.keys() - queues for callee in graph[caller]}
    serving = called | {name for name in graph if hints[name].kind == "gateway"}
    written = {queue for name in serving - queues for queue in graph[name].keys() & queues}
    fed = {reader for queue in queues for reader in graph[queue]}
    guessed = set()
    for name in [each for each in graph if each not in serving and each not in queues]:
        variables = inventory.workloads[name].variables if name in inventory.workloads else {}
        says_so = name in fed or hints[name].kind == "consumer" or any(map(_READS_A_QUEUE.search, variables))
        for queue in [each for each in graph[name] if each in queues and (says_so or each in written)]:
            graph[queue][name] = graph[name].pop(queue)
            guessed.add(name)
        if name in fed or name in guessed:
            hints[name] = hints[name]._replace(kind="consumer")
    notes += listing(
        "These seem to read from their queue. If one writes to it, turn that call round", guessed
    )
