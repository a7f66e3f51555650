"""Incidents that have been run up to their page beforehand, packed into arrays for lanes to copy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from incident_env.catalog.conditions import OWN_CONDITIONS
from incident_env.catalog.fields import KINDS
from incident_env.catalog.loader import open_catalog
from incident_env.engine.history import USUAL
from incident_env.engine.jit import direct
from incident_env.engine.tables import array, duplicate, grid, table, table_of
from incident_env.envs.choices import Choices, Claim
from incident_env.envs.lanes import Counts, Pool, States
from incident_env.episode.arguments import Arguments
from incident_env.episode.grader import Grader
from incident_env.episode.resolution import incident_of, resolve, task_of
from incident_env.errors import InputError
from incident_env.incidents.answer import Incident
from incident_env.incidents.systems.annexes import ANNEX_SIZES
from incident_env.rules.truth import Truth
from incident_env.telemetry.alerts import Pager, rules_of
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.sampler import route_through
from incident_env.telemetry.sight import lacks
from incident_env.telemetry.vitals import vitals
from incident_env.views.arrays.features import (
    PANELS,
    CallFeatures,
    EpisodeFeatures,
    Profile,
    Seen,
    ServiceFeatures,
)
from incident_env.views.arrays.looks import note_alerts
from incident_env.views.metrics import BY_KIND
from incident_env.world.scene import Scene
from incident_env.world.system import Component, System

MAX_SERVICES = 64  # the observation grows with the square of this

_note_alerts = direct(note_alerts)


def most_services(arguments: Arguments) -> int:
    """That any incident of the task can have, and so how far its arrays are padded."""
    task, catalog = task_of(arguments), open_catalog(arguments.catalog)
    recipe, only = task.recipe, arguments.topology or task.topology
    names = [only] if only else recipe.topologies if recipe else []
    sizes = [len(catalog.topology(name).services) for name in names]
    if recipe and recipe.generated_share and not only:
        sizes.append(recipe.generated_sizes[1] + ANNEX_SIZES.get(recipe.annex or "", 0))
    if max(sizes) > MAX_SERVICES:
        raise InputError(
            f"the array form takes up to {MAX_SERVICES} services, and '{task.id}' has {max(sizes)}"
        )
    return max(sizes)


def build_pool(
    sections: Sequence[Arguments], seeds: Sequence[int], choices: Choices, *, score_only: bool
) -> tuple[Pool, list[list[str]]]:
    """The seeds' incidents for each section in turn, with the names of each incident's services.

    With `score_only`, a result has only its score.
    """
    padded = (len(choices.labels) - choices.general) // choices.per_service
    if len(sections) > 1:
        _check_alike(sections)
    rows, names = [], []
    for arguments in sections:
        offered = choices.offered(task_of(arguments))
        for seed in seeds:
            incident = incident_of(arguments, seed)
            rows.append(_pack(arguments, incident, choices, offered, padded, score_only))
            names.append(list(incident.scene.system.components))
    stacked = [_stack(column) for column in zip(*rows, strict=True)]
    states = States(*stacked[: len(States._fields)])
    counts, *fixed = stacked[len(States._fields) :]
    return Pool(states, counts.reshape(-1), *fixed, choices.table, rules_of(incident.scene.sight)), names  # type: ignore[call-arg, arg-type]


def _check_alike(sections: Sequence[Arguments]) -> None:
    """A pool has one way of declaring, and one set of alert rules."""
    first, *others = [
        (task_of(each).classic, rules_of(incident_of(each, 0).scene.sight)) for each in sections
    ]
    for arguments, rules in zip(sections[1:], others, strict=True):
        if rules != first:
            raise InputError(
                f"'{sections[0].task_id}' and '{arguments.task_id}' differ in their rules or their alerts, "
                "so they cannot share lanes: make an environment for each"
            )


def _stack(tables: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Padded with zeros to the longest. It goes by bytes, since NumPy copies records field by field."""
    longest = max(tables, key=len)
    memory = bytearray().join(each.tobytes().ljust(longest.nbytes, b"\0") for each in tables)
    huge_pages = np.frombuffer(memory, np.uint8).copy()  # which NumPy asks for, and a bytearray does not
    return np.ndarray((len(tables), *longest.shape), longest.dtype, huge_pages)


def _pack(
    arguments: Arguments,
    incident: Incident,
    choices: Choices,
    offered: NDArray[np.bool_],
    padded: int,
    score_only: bool,
) -> list[NDArray[Any]]:
    """The fields of `States`, and then those of `Pool` up to its choices."""
    resolved, task = resolve(arguments), task_of(arguments)
    scene, components = incident.scene, list(incident.scene.system.components.values())
    *changing, faults = incident.simulation.world
    ledger = Grader(
        incident.simulation,
        incident.truth,
        resolved.max_steps or task.max_steps,
        shaped=resolved.reward == "shaped",
        classic=task.classic,
    ).ledger
    array(ledger.sheet)["score_only"] = score_only
    usual = [vitals(scene, component, USUAL) for component in components]
    profiles = table_of(Profile, [_profile(scene, component) for component in components])
    counts = table_of(Counts, [(*map(len, changing[1:]), len(faults), len(incident.truth))])
    tables: list[Any] = [
        *changing,
        *ledger,
        *_first_sight(scene, padded),
        _mask(choices, array(scene.wiring.services)["kind"], padded) * offered,
        counts,
        faults,
        _renumbered(incident.truth, task.family.fault_types, choices.fault_types),
        profiles,
        table_of(Gauges, [tuple(map(each.__getattribute__, each.__slots__)) for each in usual]),
        array(scene.history.frames.calls)[USUAL].copy(),
        _traced(scene.system, padded),
    ]
    return tables


def _renumbered(truth: Truth, own: list[str], shared: list[str]) -> Truth:
    """With its fault types numbered as they are among those of all the pool's tasks."""
    if own == shared:
        return truth
    causes = duplicate(truth)
    numbers = array(causes)["fault_type"]
    numbers[:] = [shared.index(own[number]) if number >= 0 else number for number in numbers]
    return causes


def _profile(scene: Scene, component: Component) -> tuple[int, ...]:
    worded = () if lacks(scene, component, "logs") else component.runtime.wordings
    words = sum(1 << condition for condition in worded if condition < OWN_CONDITIONS)
    gaps = lacks(scene, component, "traces"), lacks(scene, component, "calls")
    panels = (panel in BY_KIND[component.spec.kind] for panel in PANELS)
    return words, *gaps, *panels


def _traced(system: System, padded: int) -> NDArray[np.bool_]:
    """By operation and then by service, since only the first axis of a table may vary in length."""
    traced = np.zeros((len(system.endpoints), padded), np.bool_)
    for component in system.components.values():
        traced[:, component.index] = route_through(system, component)
    return traced


def _first_sight(scene: Scene, padded: int) -> tuple[NDArray[Any], ...]:
    """The alerts and the call graph."""
    episode, services = array(table(EpisodeFeatures, 1)), array(table(ServiceFeatures, padded))
    calls, components = array(grid(CallFeatures, padded, padded)), scene.system.components
    kinds, graph = services["kind"], calls["calls"]
    for component in components.values():
        kinds[component.index, KINDS.index(component.spec.kind)] = 1.0
        for callee in component.dependencies:
            graph[component.index, callee.index] = 1.0
    _note_alerts(Seen(episode, services, calls), len(components), Pager(scene).firing())
    return episode, services, calls


def _mask(choices: Choices, kinds: NDArray[np.int32], padded: int) -> NDArray[np.int8]:
    """It follows from the kinds of the services alone."""
    rows = array(choices.table)
    kind_bits = np.zeros(padded + 1, np.int32)  # the last is for the choices that have no service
    kind_bits[: len(kinds)], kind_bits[-1] = 1 << kinds, -1
    allowed: NDArray[np.int8] = (
        (rows["kinds"] & kind_bits[rows["service"]] != 0) & (rows["claim"] != Claim.GATHERED)
    ).astype(np.int8)
    return allowed
