"""Drafts a topology file from manifests and a list of calls, and says what it had to guess."""

import textwrap
from collections.abc import Iterable
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from incident_env.catalog.fields import STORES
from incident_env.catalog.importing.call_list import CallList
from incident_env.catalog.importing.hints import hint
from incident_env.catalog.importing.manifests import Manifests
from incident_env.catalog.outline import Outline
from incident_env.catalog.topology import MAX_SERVICES, RESERVED_NAMES, Topology
from incident_env.errors import InputError, first_problem

MOST_VISITS = 10.0  # to one service, for a request to each entry point

_Graph = dict[str, list[str]]  # each service's callees
_Services = dict[str, dict[str, Any]]


class Draft(NamedTuple):
    services: _Services
    notes: list[str]

    def text(self) -> str:
        """The file, with the notes at its head."""
        printable = (note.encode("unicode_escape").decode() for note in self.notes)
        head = [
            textwrap.fill(note, 110, initial_indent="# - ", subsequent_indent="#   ", break_on_hyphens=False)
            for note in printable
        ]
        body = yaml.safe_dump(
            {"services": self.services}, sort_keys=False, default_flow_style=None, width=110
        )
        return "\n".join(["# A draft. Check what was guessed:", *head, body])


def draft(manifests: Manifests, call_list: CallList) -> Draft:
    notes = manifests.notes + call_list.notes
    graph = _graph(manifests, call_list.calls, notes)
    services = {name: _service(name, manifests) for name in graph}
    order = _break_cycles(graph, services, notes)
    called = {callee for callees in graph.values() for callee in callees}
    for name, service in services.items():
        service["kind"] = service["kind"] or ("gateway" if graph[name] and name not in called else "service")
    entries = [name for name in order if name not in called and services[name]["kind"] not in STORES]
    if not entries:
        raise InputError("found only databases and caches at the top: users need a service to call")
    _add_calls(graph, services, order, entries, notes)
    services = {name: services[name] for name in order}
    return Draft(services, notes + _guesses(services, entries, called))


def _graph(manifests: Manifests, calls: list[tuple[str, str]], notes: list[str]) -> _Graph:
    graph: _Graph = {}
    for caller, callee in dict.fromkeys(tuple(map(manifests.workload_behind, call)) for call in calls):
        graph.setdefault(caller, []).append(callee)
        graph.setdefault(callee, [])
    if manifests.workloads:
        notes += _listing("Added, though no manifest has them", graph.keys() - manifests.workloads.keys())
    graph |= {name: [] for name in manifests.workloads if name not in graph}
    if len(graph) > MAX_SERVICES:
        raise InputError(f"found {len(graph):,} services, and a topology may have {MAX_SERVICES:,}")
    if reserved := graph.keys() & RESERVED_NAMES:
        raise InputError(f"'{min(reserved)}' cannot name a service: rename it, or leave that cell empty")
    return graph


def _service(name: str, manifests: Manifests) -> dict[str, Any]:
    workload = manifests.workloads.get(name)
    kind, runtime = hint(name, workload.image if workload else "")
    return {"kind": kind} | ({"runtime": runtime} if runtime else {}) | (workload.sizes if workload else {})


def _break_cycles(graph: _Graph, services: _Services, notes: list[str]) -> list[str]:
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
                graph[caller].remove(callee)
                cycle = [*list(trail)[list(trail).index(callee) :], callee]
                shown = " -> ".join(cycle if len(cycle) <= 8 else [*cycle[:3], "...", *cycle[-3:]])
                notes.append(f"Dropped the call {caller} -> {callee}, which closed the cycle {shown}.")
            elif callee not in finished:
                trail[callee] = iter(list(graph[callee]))
    return list(reversed(finished))


def _add_calls(
    graph: _Graph, services: _Services, order: list[str], entries: list[str], notes: list[str]
) -> None:
    """If each request made every call, a dense graph would multiply its traffic without bound."""
    visits = dict.fromkeys(order, 0.0) | dict.fromkeys(entries, 1.0)
    shares = {}
    for name in order:
        if visits[name] > (most := MOST_VISITS * len(entries)):
            shares[name] = float(f"{most / visits[name]:.2g}")
        for callee in graph[name]:
            visits[callee] += visits[name] * shares.get(name, 1.0)
    for name, callees in graph.items():
        if callees:
            services[name]["calls"] = [
                {"to": to, "per_request": shares[to]} if to in shares else to for to in callees
            ]
    notes += _listing("So many paths lead to these that only some requests call them (per_request)", shares)


def _guesses(services: _Services, entries: list[str], called: set[str]) -> list[str]:
    topology = _completed(services)
    rate = next(iter(topology.services[entries[0]].operations.values())).rate
    kinds = (f"{name} ({fields['kind']})" for name, fields in services.items() if fields["kind"] != "service")
    runtimes = (f"{name} ({fields['runtime']})" for name, fields in services.items() if "runtime" in fields)
    unknown = (name for name, fields in services.items() if "runtime" not in fields)
    return [
        *_listing("Kinds, guessed from images, names and calls", kinds),
        *_listing("Runtimes, guessed from images and names", runtimes),
        *_listing("No hint of a runtime, so their kind's default holds", unknown),
        *_listing(
            f"Nothing calls these, so users do, {rate:g} times a second unless you give a rate", entries
        ),
        *(["That is so few because of a small CPU limit: raise it, or give cpu_ms."] if rate < 1 else []),
        *_listing("Nothing calls these stores, so they are idle", services.keys() - called - set(entries)),
        *_listing(
            "No CPU limit, so sized for their load",
            (name for name in services if "cpu" not in services[name]),
        ),
        "Callers need every call (none is soft), and no call waits for a cache to miss (on_miss).",
    ]


def _completed(services: _Services) -> Topology:
    try:
        return Outline.model_validate({"name": "draft", "services": services}).completed()
    except ValidationError as error:
        raise InputError(f"cannot draft a topology: {first_problem(error)}") from None


def _listing(what: str, names: Iterable[str]) -> list[str]:
    listed = ", ".join(sorted(names))
    return [f"{what}: {listed}."] if listed else []
