"""The `objects` of a draft: the user's own, without their secrets or what a cluster has added to them."""

import json
from collections.abc import Container
from functools import partial
from typing import Any

from incident_env.catalog.importing.addresses import address_within
from incident_env.catalog.importing.inventory import Inventory, at, mapping, text
from incident_env.catalog.importing.kubernetes import identity, is_workload, runs_pods, settings_of
from incident_env.catalog.importing.secrets import without_secrets

_METADATA = ("name", "namespace", "labels", "annotations")
# The first holds a copy of the whole object, with any secret.
_CLUSTERS_MARKS = ("kubectl.kubernetes.io/last-applied", "deployment.kubernetes.io/", "pv.kubernetes.io/")
_CLUSTERS_OWN = (("configmap", "kube-root-ca.crt"), ("service", "kubernetes"))


def objects_of(inventory: Inventory, services: Container[str], notes: list[str]) -> list[dict[str, Any]]:
    """Other notes have already named the workloads that are not among the `services`."""
    objects, changed, seen = [], [], set()
    for item in inventory.objects:
        sort, name = identity(item)
        if is_workload(item):
            if name not in services or name in seen or at(item, "spec", "replicas") == 0:
                continue
            seen.add(name)
        elif runs_pods(item) or (sort, name) in _CLUSTERS_OWN:
            continue
        whole = _as_written(json.loads(json.dumps(item, default=str, skipkeys=True)))
        objects.append(without_secrets(whole, settings_of(item), partial(address_within, inventory)))
        if objects[-1] != whole:
            changed.append(f"the {text(at(item, 'kind'))} {name}")
    if changed:
        notes.append(
            f"Replaced what is or looks like a secret in {', '.join(changed)}. "
            "Other values are copied, so read the file before you share it."
        )
    return objects


def _as_written(whole: dict[str, Any]) -> dict[str, Any]:
    metadata = {key: value for key, value in mapping(whole.get("metadata")).items() if key in _METADATA}
    marks = mapping(metadata.pop("annotations", None))
    if marks := {key: value for key, value in marks.items() if not key.startswith(_CLUSTERS_MARKS)}:
        metadata["annotations"] = marks
    spec = mapping(whole.get("spec"))
    if whole.get("kind") == "Service":  # Addresses are given out by each cluster.
        for key in ("clusterIPs", *(["clusterIP"] if spec.get("clusterIP") != "None" else [])):
            spec.pop(key, None)
    return {key: value for key, value in whole.items() if key != "status"} | {"metadata": metadata}
