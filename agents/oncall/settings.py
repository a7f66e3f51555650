"""A ConfigMap that was edited in place has no past, so its values are judged by their siblings."""

import re
from collections.abc import Iterator
from statistics import median

from .hypothesis import Hypothesis, patch, restart, together
from .scene import Scene, Workload
from .terminal import Json, Steps, excerpt, read

_MOST_RETRIES, _LEAST_POOL = 3, 5


def odd_settings(scene: Scene) -> Steps[list[Hypothesis]]:
    compared = {each["name"] for each in scene.every("Setting")}
    edited = {each["name"] for each in scene.every("ConfigMap") if scene.is_recent(each)} - compared
    readers = {
        name: each
        for each in scene.likeliest(0.5)
        for name in each.uses
        if name in edited and each.name in name
    }
    if not readers:
        return []
    show = "-o json | jq -c '{name: .metadata.name, data}'"
    found = yield from read(
        together(*(f"kubectl -n {each.ns} get configmap {name} {show}" for name, each in readers.items())),
        f"{', '.join(readers)} was edited lately and has no earlier version. Does a value stand out?",
    )
    hypotheses = []
    for each in found:
        reader, ref = readers[each["name"]], f"-n {readers[each['name']].ns} configmap/{each['name']}"
        if wanted := dict(_corrections(scene, reader, each["data"])):
            old = {key: each["data"].get(key) for key in wanted}
            repair, undo = (together(patch(ref, {"data": side}), restart([reader])) for side in (wanted, old))
            evidence = f"{scene.symptom(reader.name)}. Its settings have {excerpt(old)}, unlike the rest."
            target = f"{reader.ns}/configmap/{each['name']}"
            hypotheses.append(Hypothesis(target, f"data.{next(iter(wanted))}", evidence, repair, undo, 0.8))
    return hypotheses


def _corrections(scene: Scene, reader: Workload, data: Json) -> Iterator[tuple[str, str | None]]:
    numbers = {key: int(value) for key, value in data.items() if value.isdecimal()}
    timeouts = {key: value for key, value in numbers.items() if re.search("TIMEOUT|DEADLINE", key)}
    usual = max(median([*timeouts.values(), 1000]), 1000)
    yield from ((key, str(int(usual))) for key, value in timeouts.items() if value < usual / 8)
    for key, value in numbers.items():
        if re.search("RETR|ATTEMPT", key) and value > _MOST_RETRIES:
            yield key, "1"
        elif re.search("POOL|CONN|THREAD|WORKER", key) and key not in timeouts and value < _LEAST_POOL:
            yield key, "50"
        elif key == "GOGC" and value < 50:
            yield key, "100"
    for key, text in data.items():
        if re.search(r"[+*]\)[+*{]", text):  # A repeat within a repeat backtracks without end.
            yield key, None
    missing = re.findall(r"\b[A-Z]+(?:_[A-Z0-9]+)+\b", " ".join(scene.errors(reader.name)))
    for key in [*data, *(each for each in missing if each not in data)]:
        if address := _address(scene, key, data.get(key, "")):
            yield key, address


def _address(scene: Scene, key: str, value: str) -> str:
    """The address of the Service that a key is named after, if its value is another."""
    if not re.search("(HOST|URL|URI|ADDR|ADDRESS|ENDPOINT|TARGET)$", key):
        return ""
    named = [each for each in scene.every("Service") if each["name"].upper().replace("-", "_") in key]
    if not named:
        return ""
    service = max(named, key=lambda each: len(each["name"]))
    name, port = service["name"], service["ports"][0][0]
    if re.fullmatch(
        rf"(\w+://)?{name}(\.{service['ns']}(\.svc(\.cluster\.local)?)?)?(:{port})?(/.*)?", value
    ):
        return ""
    scheme = value[: value.index("://") + 3] if "://" in value else ""
    return f"{scheme}{name}:{port}"
