"""From a behaviour and its parameters to the levers that it pulls."""

import re
import warnings
from collections.abc import Callable
from typing import NamedTuple

from incident_env.aiops.plans import cuts
from incident_env.aiops.plans.plan import Parameters, PlanWarning, Size
from incident_env.aiops.plans.targets import Target, target_named
from incident_env.aiops.plans.times import seconds
from incident_env.catalog.fields import LARGEST, fold
from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import MOST_EXTRA_CALLS, Form, Seat
from incident_env.catalog.vocabulary import SHARE_LEVERS, Lever
from incident_env.engine.calls import WORST_LOSS
from incident_env.engine.conditions import PRESSURE_FROM
from incident_env.errors import InputError, check_name, unknown_name
from incident_env.incidents.reach import Place, places_at
from incident_env.world.draws import Draws
from incident_env.world.system import Component, System

Sizes = dict[Lever, float]

BARE_FORM = Form.model_construct(kinds=["service"], seats=[Seat.PROCESS])  # It pulls no lever of itself.

_HOG_CPU = 0.9  # a process that keeps writing to all its memory takes most of the idle CPU
_SMALLEST_HOG = 0.2  # of the free memory
_KILLING_HOG = 1.01  # of the free memory: clearly over the limit, whatever the rounding
_BYTES = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) ?(?:([kmgt])(i?))?b?")
_TIMES = (Lever.LOCK_WAIT, Lever.CLOCK_OFFSET, Lever.NETWORK_DELAY, Lever.STALL, Lever.EGRESS_DELAY)
# These multiply the requests, and so the lines and spans.
_LARGEST = {
    Lever.CALL_VOLUME: MOST_EXTRA_CALLS,
    Lever.RESENDS: MOST_EXTRA_CALLS,
    Lever.TRAFFIC: 100.0,
    Lever.DIRECT_LOAD: 100.0,
}


class Effect(NamedTuple):
    form: Form
    place: Place
    levers: Sizes
    peer_levers: Sizes
    cuts: "tuple[cuts.Cut, ...]" = ()


class _Given:
    """A behaviour's parameters. One that is a range is drawn from."""

    def __init__(self, parameters: Parameters, draws: Draws) -> None:
        self._parameters, self._draws = parameters, draws
        self.known: list[str] = []

    def take(self, name: str, read: Callable[[Size], float], default: float, most: float = LARGEST) -> float:
        self.known.append(name)
        if name not in self._parameters:
            return default
        given = self._parameters[name]
        try:
            ends = [read(end) for end in (given if isinstance(given, list) else [given])]
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
        if not all(0.0 <= end <= most for end in ends):
            raise InputError(f"{name} must be from 0 to {most:g}")
        return self._draws.between(ends[0], ends[-1])

    def share(self, name: str) -> float:
        return self.take(name, percent, 100.0, most=100.0) / 100.0

    def peers(self, system: System) -> list[Target]:
        self.known.append("peers")
        given = self._parameters.get("peers", "")
        names = ",".join(map(str, given)) if isinstance(given, list) else str(given)
        return [target_named(system, name) for name in names.lower().replace(",", " ").split()]


def number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise ValueError(f"'{str(value)[:40]}' is not a number such as 25 or 0.5") from None


def percent(value: object) -> float:
    return number(str(value).strip().removesuffix("%"))


def _cpu_stress(sizes: Sizes, given: _Given, service: Component) -> Sizes:
    load = given.take("load", percent, 100.0, most=100.0) * given.take("workers", number, 1.0)
    return {lever: size * min(load / 100.0, 1.0) for lever, size in sizes.items()}


def _memory_stress(sizes: Sizes, given: _Given, service: Component) -> Sizes:
    """A hog of no given size stops where reclaiming begins, and one that does not fit gets the pod killed."""
    limit, used = service.spec.memory_mb * 2**20, service.spec.memory_used

    def share_of_free(value: Size) -> float:
        text = str(value).strip().lower()
        if text == "nearly-all":
            return sizes[Lever.MEMORY_HELD]
        if text.endswith("%"):
            return percent(text) / 100.0 / (1.0 - used)
        if not (match := _BYTES.fullmatch(text)) or (not match[2] and float(match[1]) < 2**20):
            raise ValueError(f"'{text[:40]}' is not a size such as 256MB, 1Gi, 30% or nearly-all")
        scale: int = (1024 if match[3] else 1000) ** (" kmgt".index(match[2] or " "))
        return float(match[1]) * scale / (limit * (1.0 - used))

    usual = max((PRESSURE_FROM - used) / (1.0 - used), _SMALLEST_HOG)
    held = given.take("size", share_of_free, min(usual, sizes[Lever.MEMORY_HELD]))
    if held >= 1.0:
        free = f"{limit * (1.0 - used) / 2**20:.0f}Mi"
        message = (
            f"memory_stress takes more than the {free} that {service.name} has free, so the pod is killed"
        )
        warnings.warn(message, PlanWarning, stacklevel=1)
        held = _KILLING_HOG
    given.take("workers", number, 1.0)  # they share the size
    return sizes | {Lever.MEMORY_HELD: held, Lever.IDLE_WORK: _HOG_CPU}


def _network_delay(sizes: Sizes, given: _Given, service: Component) -> Sizes:
    """It sits on all that the pod sends, which is its answers and its own calls."""
    delay_s = given.take("latency", _seconds_with_unit, sizes[Lever.NETWORK_DELAY], most=3600.0)
    return {Lever.NETWORK_DELAY: delay_s, Lever.EGRESS_DELAY: delay_s}


def _seconds_with_unit(value: Size) -> float:
    if re.fullmatch(r"[\d.]*[1-9][\d.]*", str(value).strip()):
        raise ValueError(f"give {value} a unit, as in {value}ms or {value}s")
    return seconds(value)


def _network_loss(sizes: Sizes, given: _Given, service: Component) -> Sizes:
    loss = given.take("loss", percent, 100.0 * sizes[Lever.NETWORK_LOSS], most=100.0) / 100.0
    if loss > WORST_LOSS:
        warnings.warn(f"a loss of over {WORST_LOSS:.0%} acts as {WORST_LOSS:.0%}", PlanWarning, stacklevel=1)
    return {Lever.NETWORK_LOSS: loss, Lever.EGRESS_LOSS: loss}


def _on_a_share(lever: Lever) -> Callable[[Sizes, _Given, Component], Sizes]:
    return lambda sizes, given, service: {lever: given.share("percent")}


def _delaying(lever: Lever, default_s: float) -> Callable[[Sizes, _Given, Component], Sizes]:
    """A delay to some of the requests is spread over them all."""

    def levers(sizes: Sizes, given: _Given, service: Component) -> Sizes:
        return {lever: given.take("latency", _seconds_with_unit, default_s, 3600.0) * given.share("percent")}

    return levers


def _by_lever(sizes: Sizes, given: _Given, service: Component) -> Sizes:
    return {
        lever: given.take(lever.name.lower(), seconds if lever in _TIMES else number, size, _largest(lever))
        for lever, size in sizes.items()
    }


def _largest(lever: Lever) -> float:
    return 1.0 if lever in SHARE_LEVERS else _LARGEST.get(lever, LARGEST)


_CUTTING: dict[str, Callable[[System, Target, _Given], list[cuts.Cut]]] = {
    "network_partition": lambda system, target, given: cuts.partition(target, given.peers(system)),
    "dns_failure": lambda system, target, given: cuts.failed_lookups(
        target, given.peers(system), bool(given.take("wrong_address", number, 0.0, most=1.0))
    ),
    "http_abort": lambda system, target, given: cuts.aborts(target, given.share("percent")),
}
# What a chaos tool injects from outside: it strikes a pod of any kind, at full size from the start.
INJECTED: dict[str, Callable[[Sizes, _Given, Component], Sizes]] = {
    "cpu_stress": _cpu_stress,
    "memory_stress": _memory_stress,
    "pod_failure": lambda sizes, given, service: sizes,
    "network_delay": _network_delay,
    "network_loss": _network_loss,
    "early_return": _on_a_share(Lever.EARLY_RETURN),
    "http_delay": _delaying(Lever.NETWORK_DELAY, 1.0),
    "io_delay": _delaying(Lever.STALL, 0.1),
    "request_error": _on_a_share(Lever.EXCEPTION),
    "corrupt_answer": _on_a_share(Lever.BAD_PAYLOAD),
    **dict.fromkeys(_CUTTING, lambda sizes, given, service: {}),
}


def forms_of(catalog: Catalog, behavior: str) -> list[Form]:
    """What only a tool can inject has no file in the catalogue."""
    known = catalog.files()
    if behavior in known["fault type"]:
        return catalog.mechanism(behavior).forms
    check_name("fault type", behavior, [*INJECTED, *known["fault type"], *known["Kubernetes fault"]])
    return [BARE_FORM]


def openings(catalog: Catalog, system: System, behavior: str, service: Component) -> list[tuple[Form, Place]]:
    """The ways in which a behaviour can strike a service. A gateway can have what a service can."""
    forms = forms_of(catalog, behavior)
    if behavior in INJECTED:
        return [
            (forms[0].model_copy(update={"ramp_s": (0.0, 0.0), "comes_and_goes": "never"}), Place(service))
        ]
    kinds = {service.spec.kind, "service"} if service.spec.kind == "gateway" else {service.spec.kind}
    return [
        (form, place)
        for form in forms
        if kinds & set(form.kinds)
        for place in places_at(system, form, service)
    ]


def effect_of(
    system: System,
    behavior: str,
    parameters: Parameters,
    target: Target,
    ways: list[tuple[Form, Place]],
    draws: Draws,
) -> Effect:
    """A size that is not given is drawn from the catalogue's range."""
    given, (form, place) = _Given(parameters, draws), ways[0]
    if with_peer := {way[1].peer.name: way for way in ways if way[1].peer}:
        given.known.append("peer")
        if "peer" in parameters:
            if (peer := str(fold(parameters["peer"]))) not in with_peer:
                raise InputError(unknown_name("peer", peer, with_peer))
            form, place = with_peer[peer]
    own, theirs = (
        {lever: draws.between(*ends) for lever, ends in levers.items()}
        for levers in (form.levers, form.peer.levers if form.peer else {})
    )
    own = INJECTED.get(behavior, _by_lever)(own, given, place.service)
    stopped = _CUTTING[behavior](system, target, given) if behavior in _CUTTING else ()
    effect = Effect(form, place, own, _by_lever(theirs, given, place.service), tuple(stopped))
    for name in parameters:
        if name not in given.known:
            raise InputError(
                unknown_name("parameter", name, given.known) if given.known else "it has no parameters"
            )
    return effect
