"""How a site configures its services, where its topology does not say."""

import re
from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.conventions import Variables
from incident_env.world.draws import Draws, key_of
from incident_env.world.system import Component, System

SHARE_THEIR_FLAGS = 30  # services at most, with the ingress controller

_NAMINGS = {
    "address": (
        "{PEER}_ADDR",
        "{PEER}_URL",
        "{PEER}_HOST",
        "{PEER}_ENDPOINT",
        "UPSTREAM_{PEER}",
        "{PEER}_TARGET",
    ),
    "timeout_ms": (
        "{PEER}_TIMEOUT_MS",
        "{PEER}_DEADLINE_MS",
        "{PEER}_READ_TIMEOUT_MILLIS",
        "TIMEOUT_MS_{PEER}",
    ),
    "retries": ("{PEER}_RETRIES", "{PEER}_MAX_RETRIES", "{PEER}_RETRY_COUNT", "RETRIES_{PEER}"),
    "user": ("{PEER}_USER", "{PEER}_USERNAME", "{PEER}_LOGIN"),
    "password": ("{PEER}_PASSWORD", "{PEER}_PASS", "{PEER}_SECRET"),
    "tls": ("{PEER}_TLS", "{PEER}_USE_SSL", "{PEER}_TLS_ENABLED"),
    "pool": ("DB_POOL_SIZE", "MAX_OPEN_CONNS", "POOL_MAX", "DATASOURCE_MAX_POOL_SIZE"),
    "threads": ("WORKER_THREADS", "MAX_CONCURRENCY", "SERVER_MAX_THREADS", "MAX_IN_FLIGHT"),
    "port": ("PORT", "LISTEN_PORT", "HTTP_PORT", "SERVER_PORT"),
}
_FORMS = {"{PEER}_URL": "url", "{PEER}_ENDPOINT": "url", "{PEER}_HOST": "host"}
_MANAGERS = ("helm", "argocd-controller", "kubectl-client-side-apply", "kustomize-controller")


class Habits(NamedTuple):
    variables: Variables
    suffix: str  # of the names by which services are called, with `{}` for their namespace
    inline: float  # share of the services whose settings are in their templates, and not in a ConfigMap
    ready_path: str
    manager: str  # the tool that deploys
    flags: str  # what its ConfigMaps of feature flags are called
    pull_secret: str


@lru_cache(maxsize=256)
def habits_of(system: System) -> Habits:
    draws = Draws(key_of(system.key, "habits"))
    naming = {name: draws.choice(choices) for name, choices in _NAMINGS.items()}
    drawn = Variables.model_validate(naming | {"address_form": _FORMS.get(naming["address"], "host:port")})
    paths = [
        each for each in ("/readyz", "/health/ready", "/-/ready") if each != system.conventions.probe.path
    ]
    return Habits(
        system.conventions.variables or drawn,
        draws.choice(("", "", ".{}", ".{}.svc.cluster.local")),
        draws.choice((0.0, 0.5, 1.0)),
        draws.choice(paths),
        draws.choice(_MANAGERS),
        draws.choice(("feature-flags", "flags", "runtime-flags", "toggles")),
        draws.choice(("regcred", "registry-login", "image-pull")),
    )


def flags_name(system: System, component: Component) -> str:
    """Of the ConfigMap that holds a service's flags. A small site has one for all."""
    name = habits_of(system).flags
    return name if len(system.components) <= SHARE_THEIR_FLAGS else f"{component.name}-{name}"


def variable_for(pattern: str, peer: Component) -> str:
    return pattern.replace("{PEER}", _in_capitals(peer.name))


@lru_cache(maxsize=1024)
def _in_capitals(name: str) -> str:
    return re.sub(r"[^A-Z0-9]", "_", name.upper())
