"""A flaw in a service's own program, spelled out as a variant for each way in which it can be brought in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Fields = dict[str, Any]  # of a variant

_KUBECTL = "kubectl -n <namespace>"
RUNNING_IMAGE = f"$({_KUBECTL} get <workload> -o jsonpath='{{.spec.template.spec.containers[0].image}}')"
_GO_BACK = f"{_KUBECTL} set image <workload> <container>=<good_image>"


def variants_of(
    behaviour: Fields, releases: Sequence[str], settings: Mapping[str, tuple[str, str]], flags: Sequence[str]
) -> Iterator[tuple[str, Fields]]:
    if releases:
        yield "release", _in_a_release(behaviour, releases)
    for name, (right, wrong) in settings.items():
        yield name.lower(), _behind_a_setting(behaviour, name, right, wrong)
        yield f"{name.lower()}_honoured", _newly_honoured(behaviour, name, right, wrong)
    for name in flags:
        yield name, _behind_a_flag(behaviour, f"<service>.{name}")


def _in_a_release(behaviour: Fields, descriptions: Sequence[str]) -> Fields:
    return {
        "steps": [{"build": behaviour | {"description": descriptions}}],
        "causes": [{"field": "container.image"}],
        "symptom": _image_says(descriptions),
        "repairs": [_GO_BACK],
        "relapse": f"{_KUBECTL} rollout undo <workload>",
    }


def _behind_a_setting(behaviour: Fields, name: str, right: str, wrong: str) -> Fields:
    columns = (
        f"NAME:.metadata.name,MADE:.metadata.creationTimestamp,IN_MAP:.data.{name},"
        f'IN_POD:.spec.template.spec.containers[0].env[?(@.name=="{name}")].value'
    )
    return {
        "steps": [{"behaviour": behaviour | {"setting": name, "value": wrong}}, {"settings": {name: wrong}}],
        "causes": [{"setting": name}],
        "symptom": {
            "run": f"{_KUBECTL} get configmaps,replicasets -l <selector>=<selected>"
            f" -o 'custom-columns={columns}'",
            "shows": rf" {re.escape(wrong)}(\s|$)",
        },
        "repairs": [f"{_KUBECTL} set env <workload> {name}={right}"],
        "relapse": f"{_KUBECTL} set env <workload> {name}={wrong}",
    }


def _newly_honoured(behaviour: Fields, name: str, right: str, wrong: str) -> Fields:
    """The setting did nothing until a release began to read it, and the release is well with any other."""
    descriptions = [
        "Read the remaining options from the environment",
        "Replace the hand-written config loader",
    ]
    release = behaviour | {"setting": name, "value": wrong, "description": descriptions}
    return _behind_a_setting(behaviour, name, right, wrong) | {
        "hardness": ["pair"],
        "steps": [{"settings": {name: wrong}, "long_ago": True}, {"build": release}],
        "causes": [{"setting": name}, {"field": "container.image"}],
        "evidence": [_image_says(descriptions)],
    }


def _behind_a_flag(behaviour: Fields, flag: str) -> Fields:
    return {
        "steps": [
            {"behaviour": behaviour | {"setting": flag}},
            {"patch": "configmap/<flags>", "to": {"data": {flag: "on"}}},
        ],
        "causes": [{"object": "configmap/<flags>", "field": f"data.{flag}"}],
        "symptom": {
            "run": f"{_KUBECTL} get configmap <flags> -o yaml --show-managed-fields",
            "shows": f'{flag}: "on"',
        },
        "repairs": [_switching(flag, "off")],
        "relapse": _switching(flag, "on"),
    }


def _switching(flag: str, value: str) -> str:
    return f"""{_KUBECTL} patch configmap <flags> -p '{{"data":{{"{flag}":"{value}"}}}}'"""


def _image_says(descriptions: Sequence[str]) -> Fields:
    return {"run": f"crane config {RUNNING_IMAGE}", "shows": "|".join(map(re.escape, descriptions))}
