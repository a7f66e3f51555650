"""The `conventions` of a draft: each workload's image, port, requests and probe, as its file has them."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from pydantic import ValidationError

from incident_env.catalog import conventions
from incident_env.catalog.fields import Part
from incident_env.catalog.importing.inventory import Inventory, split_image


def conventions_of(inventory: Inventory, names: Collection[str], notes: list[str]) -> dict[str, Any]:
    workloads, lost = {}, []
    spaces = Counter(each.packaging.get("namespace") for each in inventory.workloads.values())
    usual = next((name for name, _ in spaces.most_common() if name), None)
    for name in names:
        if workload := inventory.workloads.get(name):
            path, software, tag = split_image(workload.image)
            stated = {"image": (path + software).lower(), "tag": tag} | workload.packaging
            addresses = inventory.addresses.get(name, {})
            stated["addresses"] = {
                peer: each for peer, each in addresses.items() if peer in names and peer != name
            }
            stated = {
                field: value
                for field, value in stated.items()
                if value and (field, value) != ("namespace", usual)
            }
            if kept := _valid(conventions.Workload, stated):
                workloads[name] = kept
            lost += [f"the {field} of {name}" for field in stated if field not in kept]
    if lost:
        notes.append(
            f"Outside the raw tasks, these cannot be as written and have defaults: {', '.join(lost)}."
        )
    namespace = {"namespace": usual} if usual else {}
    return _valid(conventions.Conventions, namespace) | ({"workloads": workloads} if workloads else {})


def _valid(model: type[Part], stated: dict[str, Any]) -> dict[str, Any]:
    try:
        return model.model_validate(stated).model_dump(exclude_unset=True)
    except ValidationError as error:
        refused = {problem["loc"][0] for problem in error.errors()}
        return _valid(model, {field: value for field, value in stated.items() if field not in refused})
