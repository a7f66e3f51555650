"""Checks that what a task names exists, and fits together."""

from typing import TYPE_CHECKING

from incident_env.catalog.fields import STORES, Misplaced, require
from incident_env.catalog.mechanism import Form, Mechanism
from incident_env.catalog.task import RawRecipe, Recipe, Task
from incident_env.catalog.topology import Topology
from incident_env.catalog.vocabulary import Lever

if TYPE_CHECKING:
    from incident_env.catalog.loader import Catalog


def check_references(task: Task, catalog: "Catalog") -> None:
    if task.recipe:
        _check_recipe(task, task.recipe, catalog)
    if task.raw:
        _check_raw(task.raw, catalog)
    if task.topology:
        require("topology", task.topology, catalog.files()["topology"], "topology")
        _check_script(task, catalog.topology(task.topology), catalog)


def _check_script(task: Task, topology: Topology, catalog: "Catalog") -> None:
    for index, cause in enumerate(task.causes):
        where = ("causes", index)
        require("fault type", cause.fault_type, task.family.fault_types, *where, "fault_type")
        form = _form(topology, catalog.mechanism(cause.fault_type), cause.service, cause.peer, *where)
        if cause.seat not in form.seats:
            raise Misplaced(f"{cause.fault_type} has no seat '{cause.seat.name.lower()}'", *where)
        in_a_store = topology.services[cause.service].kind in STORES or Lever.CONNECTION_LEAK in form.levers
        if cause.confirm_by_query and not in_a_store:
            raise Misplaced(f"no query can confirm {cause.fault_type} in {cause.service}", *where)
    for index, decoy in enumerate(task.decoys):
        require("fault type", decoy.fault_type, catalog.files()["fault type"], "decoys", index)
        for service in decoy.among:
            _form(topology, catalog.mechanism(decoy.fault_type), service, None, "decoys", index)


def _check_recipe(task: Task, recipe: Recipe, catalog: "Catalog") -> None:
    for index, name in enumerate(recipe.topologies):
        require("topology", name, catalog.files()["topology"], "recipe", "topologies", index)
    for name in recipe.faults:
        require("fault type", name, task.family.fault_types, "recipe", "faults", name)
    for index, further in enumerate(recipe.further_causes):
        for name in further.faults or ():
            require("fault type", name, task.family.fault_types, "recipe", "further_causes", index)
    for index, decoy in enumerate(recipe.decoys):
        for name in decoy.faults or ():
            require("fault type", name, catalog.files()["fault type"], "recipe", "decoys", index)
    for name in recipe.held_out.topologies:
        require("topology", name, recipe.topologies, "recipe", "held_out", "topologies")
    for name in recipe.held_out.faults:
        require("fault type", name, recipe.faults, "recipe", "held_out", "faults", name)


def _check_raw(recipe: RawRecipe, catalog: "Catalog") -> None:
    for index, name in enumerate(recipe.topologies):
        require("topology", name, catalog.files()["topology"], "raw", "topologies", index)
    for name in recipe.held_out_topologies:
        require("topology", name, recipe.topologies, "raw", "held_out_topologies")
    for field in ("faults", "changes", "nuisances"):
        for name in getattr(recipe, field) or ():
            require("Kubernetes fault", name, catalog.files()["Kubernetes fault"], "raw", field)
    for field in ("lookalikes", "disturbances") if recipe.hardness else ():
        for name in getattr(recipe.hardness, field):
            require("Kubernetes fault", name, catalog.files()["Kubernetes fault"], "raw", "hardness", field)


def _form(
    topology: Topology, mechanism: Mechanism, service: str, peer: str | None, *where: str | int
) -> Form:
    for name in filter(None, (service, peer)):
        require("service", name, topology.services, *where)
    kind, peer_kind = topology.services[service].kind, topology.services[peer].kind if peer else None
    if form := mechanism.form(kind, peer_kind):
        return form
    if peer or not any(kind in form.kinds for form in mechanism.forms):
        with_peer = f" whose peer is a {peer_kind}" if peer else ""
        raise Misplaced(f"{mechanism.name} cannot strike a {kind}{with_peer}", *where)
    raise Misplaced(f"{mechanism.name} in a {kind} needs a peer", *where)
