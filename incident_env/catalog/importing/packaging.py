"""The `conventions` of a draft: each workload's image, port, requests and probe, as its file has them."""

from collections.abc import Iterable
from typing import Any

from pydantic import ValidationError

from incident_env.catalog import conventions
from incident_env.catalog.fields import Part
from incident_env.catalog.importing.inventory import Inventory, split_image


def conventions_of(inventory: Inventory, names: Iterable[str], notes: list[str]) -> dict[str, Any]:
    workloads, lost = {}, []
    for name in names:
        if workload := inventory.workloads.get(name):
            path, software, tag = split_image(workload.image)
            stated = {"image": (path + software).lower(), "tag": tag} | workload.packaging
            stated = {field: value for field, value in stated.items() if value}
            if kept := _valid(conventions.Workload, stated):
                workloads[name] = kept
            lost += [f"the {field} of {name}" for field in stated if field not in kept]
    if lost:
        notes.append(f"A topology cannot say these as written, so they have its defaults: {', '.join(lost)}.")
    namespace = {"namespace": min(inventory.namespaces)} if len(inventory.namespaces) == 1 else {}
    return _valid(conventions.Conventions, namespace) | ({"workloads": workloads} if workloads else {})


def _valid(model: type[Part], stated: dict[str, Any]) -> dict[str, Any]:
    try:
        return model.model_validate(stated).model_dump(exclude_unset=True)
    except ValidationError as error:
        refused = {problem["loc"][0] for problem in error.errors()}
        return _valid(model, {field: value for field, value in stated.items() if field not in refused})
