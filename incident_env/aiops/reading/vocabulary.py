"""One spelling for what recordings spell differently: services, types of fault, and failure."""

import re
from collections.abc import Collection

import polars as pl

# What follows a service's name in a pod's: a Deployment's two hashes, which have no vowels, or an ordinal.
_POD_SUFFIX = r"(-[bcdfghjklmnpqrstvwxz0-9]{5,10}-[bcdfghjklmnpqrstvwxz0-9]{5}|-\d+)$"
_FAULT_TYPES = {
    "cpu": "cpu_stress",
    "cpu_contention": "cpu_stress",
    "mem": "memory_stress",
    "memory": "memory_stress",
    "delay": "network_delay",
    "loss": "network_loss",
}

# Istio's names for whatever is outside the mesh.
OUTSIDE = ["unknown", "passthroughcluster", "inboundpassthroughclusteripv4", "blackholecluster"]


def service_of_pod(pod: str) -> str:
    return re.sub(_POD_SUFFIX, "", pod)


def services_of_pods(pods: pl.Series) -> pl.Series:
    return pods.str.replace(_POD_SUFFIX, "")


def tracers_names(services: Collection[str]) -> dict[str, str]:
    """Services by the other names that tracers give them: the front end is `frontendservice`."""
    return {f"{name}service": name for name in services if f"{name}service" not in services}


def fault_type(name: str) -> str:
    name = re.sub(r"[\s-]+", "_", name.strip().lower())
    return _FAULT_TYPES.get(name, name)


def failed(statuses: pl.Series) -> pl.Series:
    """Of spans: a gRPC status other than 0, an HTTP one from 500, or a word for failure."""
    text = statuses.str.strip_chars()
    code = text.cast(pl.Float64, strict=False).fill_nan(None)
    return (
        (code.is_between(1, 99) | (code >= 500)).fill_null(text.str.contains("(?i)err|fail")).fill_null(False)
    )
