"""Drafts a topology file from manifests and a list of calls, and says what it had to guess."""

import textwrap
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from incident_env.catalog.fields import STORES
from incident_env.catalog.importing.call_list import CallList
from incident_env.catalog.importing.graph import Graph, call_graph, listing
from incident_env.catalog.importing.hints import Hint
from incident_env.catalog.importing.inventory import Inventory, Workload
from incident_env.catalog.importing.objects import objects_of
from incident_env.catalog.importing.packaging import conventions_of
from incident_env.catalog.outline import Outline
from incident_env.catalog.topology import Topology
from incident_env.errors import InputError, first_problem

MOST_VISITS = 10.0  # to one service, for a request to each entry point

_Services = dict[str, dict[str, Any]]


class Draft(NamedTuple):
    services: _Services
    notes: list[str]
    conventions: dict[str, Any]
    objects: list[dict[str, Any]]

    def text(self) -> str:
        """The file, with the notes at its head."""
        printable = (note.encode("unicode_escape").decode() for note in self.notes)
        head = [
            textwrap.fill(note, 110, initial_indent="# - ", subsequent_indent="#   ", break_on_hyphens=False)
            for note in printable
        ]
        content: dict[str, Any] = {"services": self.services} | (
            {"conventions": self.conventions} if self.conventions else {}
        )
        content |= {"objects": self.objects} if self.objects else {}
        body = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=110)
        return "\n".join(["# A draft. Check what was guessed:", *head, body])


def draft(inventory: Inventory, call_list: CallList) -> Draft:
    notes = inventory.notes + call_list.notes
    graph, hints = call_graph(inventory, call_list.calls, notes)
    services = {name: _service(hints[name], inventory.workloads.get(name)) for name in graph}
    order = _break_cycles(graph, services, notes)
    called = {callee for callees in graph.values() for callee in callees}
    for name, service in services.items():
        service["kind"] = service["kind"] or ("gateway" if graph[name] and name not in called else "service")
    entries = [name for name in order if name not in called and services[name]["kind"] not in STORES]
    if not entries:
        raise InputError("found only databases, caches and tools at the top: users need a service to call")
    _add_calls(graph, services, order, entries, notes)
    services = {name: services[name] for name in order}
    conventions = conventions_of(inventory, services, notes)
    objects = objects_of(inventory, services, notes)
    return Draft(services, notes + _guesses(services, entries, called), conventions, objects)


def _service(guess: Hint, workload: Workload | None) -> dict[str, Any]:
    runtime = {"runtime": guess.runtime} if guess.runtime else {}
    return {"kind": guess.kind} | runtime | (workload.sizes if workload else {})


def _break_cycles(graph: Graph, services: _Services, notes: list[str]) -> list[str]:
    """Walk down from the likeliest entry points, dropping each call that leads back. Gives callers first."""
    called = {callee for caller, callees in graph.items() for callee in callees if callee != caller}
    finished: dict[str, None] = {}
    for root in sorted(graph, key=lambda name: (name in called, services[name]["kind"] != "gateway")):
        trail = {} if root in finished else {root: iter(list(graph[root]))}
        while trail:
            caller = next(reversed(trail))
            callee = next(trail[caller], None)
            if callee is None:
                finished[trail.popitem()[0]] = None
            elif callee in trail:
                del graph[caller][callee]
                cycle = [*list(trail)[list(trail).index(callee) :], callee]
                shown = " -> ".join(cycle if len(cycle) <= 8 else [*cycle[:3], "...", *cycle[-3:]])
                notes.append(f"Dropped the call {caller} -> {callee}, which closed the cycle {shown}.")
            elif callee not in finished:
                trail[callee] = iter(list(graph[callee]))
    return list(reversed(finished))


def _add_calls(
    graph: Graph, services: _Services, order: list[str], entries: list[str], notes: list[str]
) -> None:
    """If each request made every call, a dense graph would multiply its traffic without bound."""
    visits = dict.fromkeys(order, 0.0) | dict.fromkeys(entries, 1.0)
    shares = {}
    for name in order:
        if visits[name] > (most := MOST_VISITS * len(entries)):
            shares[name] = float(f"{most / visits[name]:.2g}")
        for callee, share in graph[name].items():
            visits[callee] += visits[name] * shares.get(name, 1.0) * share
    for name, callees in graph.items():
        counts = {to: float(f"{share * shares.get(to, 1.0):.2g}") for to, share in callees.items()}
        if calls := [
            to if count == 1.0 else {"to": to, "per_request": count} for to, count in counts.items()
        ]:
            services[name]["calls"] = calls
    notes += listing("So many paths lead to these that only some requests call them (per_request)", shares)


def _guesses(services: _Services, entries: list[str], called: set[str]) -> list[str]:
    topology = _completed(services)
    rate = next(iter(topology.services[entries[0]].operations.values())).rate
    kinds = (f"{name} ({fields['kind']})" for name, fields in services.items() if fields["kind"] != "service")
    runtimes = (f"{name} ({fields['runtime']})" for name, fields in services.items() if "runtime" in fields)
    unknown = (name for name, fields in services.items() if "runtime" not in fields)
    return [
        *listing("Kinds, guessed from images, names and calls", kinds),
        *listing("Runtimes, guessed from images and names", runtimes),
        *listing("No hint of a runtime, so their kind's default holds", unknown),
        *listing(
            f"Nothing calls these, so users do, {rate:g} times a second unless you give a rate", entries
        ),
        *(["That is so few because of a small CPU limit: raise it, or give cpu_ms."] if rate < 1 else []),
        *listing("Nothing calls these stores, so they are idle", services.keys() - called - set(entries)),
        *listing(
            "No CPU limit, so sized for their load",
            (name for name in services if "cpu" not in services[name]),
        ),
        *listing(
            "So that their probes let them start, these start sooner than usual (start_s)",
            (name for name in services if "start_s" in services[name]),
        ),
        "Callers need every call (none is soft), and no call waits for a cache to miss (on_miss).",
    ]


def _completed(services: _Services) -> Topology:
    try:
        return Outline.model_validate({"name": "draft", "services": services}).completed()
    except ValidationError as error:
        raise InputError(f"cannot draft a topology: {first_problem(error)}") from None
