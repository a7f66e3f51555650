"""`kubectl set env`."""

import re
from base64 import b64decode
from functools import partial

from incident_env.kube.api.kinds import CONFIG_MAP, SECRET
from incident_env.kube.api.objects import Object
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.setting import chosen_containers, set_containers
from incident_env.shell.kubectl.targets import Target, one_target, split_pairs, targets

ENV_FLAGS = "containers/c= env/e= from= keys= prefix= list resolve overwrite"

_REFERENCES = {CONFIG_MAP: "configMapKeyRef", SECRET: "secretKeyRef"}


def set_env(run: Invocation) -> None:
    lines = [
        line for each in run.every("env") for line in (run.stdin.splitlines() if each == "-" else [each])
    ]
    words, values = split_pairs(run.words + [line for line in lines if line and not line.startswith("#")])
    stated = [
        {"name": name} | ({"value": value} if value else {})
        for name, value in values.items()
        if value is not None
    ]
    added = {
        (name := run.text("prefix") + each["name"]): each | {"name": name}
        for each in [*stated, *_imported(run)]
    }
    removed = {name for name, value in values.items() if value is None}
    if not added and not removed and not run.on("list"):
        raise Failure("at least one environment variable must be provided")
    for target in targets(run, words):
        if run.on("list"):
            _list(run, target)
        else:
            set_containers(run, target, partial(_edit, run, added, removed), "env", "env updated")


def _imported(run: Invocation) -> list[Object]:
    if not run.text("from"):
        return []
    source, keys = one_target(run, run.text("from")), run.listed("keys")
    if source.kind not in _REFERENCES:
        raise Failure("unsupported resource specified in --from")
    variables = []
    for key in sorted(each for each in source.whole.get("data", ()) if each in keys or not keys):
        if (name := re.sub("[^A-Za-z0-9_]", "_", key).upper()) != key:
            run.warn(f"Warning: key {key} transferred to {name}")
        variables.append(
            {"name": name, "valueFrom": {_REFERENCES[source.kind]: {"name": source.name, "key": key}}}
        )
    return variables


def _edit(run: Invocation, added: dict[str, Object], removed: set[str], container: Object) -> Object:
    had = {each["name"]: each for each in container.get("env", ())}
    for name in () if run.on("overwrite", usual=True) else added:
        if had.get(name, added[name]) != added[name]:
            raise Failure(
                f"'{name}' already has a value ({had[name].get('value', '')}), and --overwrite is false"
            )
    return {"env": [each for name, each in (had | added).items() if name not in removed] or None}


def _list(run: Invocation, target: Target) -> None:
    for container in chosen_containers(run, target):
        run.say(f"# {target.kind.name} {target.name}, container {container['name']}")
        for each in container.get("env", ()):
            with run.going_on():
                run.say(_line(run, target, each["name"], each))


def _line(run: Invocation, target: Target, name: str, variable: Object) -> str:
    if not (source := variable.get("valueFrom")):
        return f"{name}={variable.get('value', '')}"
    for kind, field in _REFERENCES.items():
        if (key := source.get(field)) and run.on("resolve"):
            value = run.client.get(kind, target.namespace, key["name"]).get("data", {}).get(key["key"], "")
            return f"{name}={b64decode(value).decode(errors='replace') if kind is SECRET else value}"
        if key:
            return f"# {name} from {kind.singular} {key.get('name', '')}, key {key['key']}"
    if "fieldRef" in source:
        return f"# {name} from field path {source['fieldRef']['fieldPath']}"
    return f"# {name} from resource field {source.get('resourceFieldRef', {}).get('resource', '')}"
