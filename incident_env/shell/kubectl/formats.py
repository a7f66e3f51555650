"""What `-o` makes of objects, and what is said of one that has been changed."""

import json

from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Kind
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.yaml_text import yaml_text

WRITING = "output/o= dry-run record field-manager= save-config validate"

_FORMATS = ("custom-columns", "json", "jsonpath", "name", "wide", "yaml")


def output_format(run: Invocation) -> tuple[str, str]:
    """With its argument."""
    name, _, argument = run.text("output").partition("=")
    if name and name not in _FORMATS:
        allowed = f"allowed formats are: {','.join(_FORMATS)}"
        raise Failure(f"unable to match a printer suitable for the output format {quoted(name)}, {allowed}")
    if name in ("jsonpath", "custom-columns") and not argument:
        raise Failure(f"{name} format specified but no template given")
    return name, argument


def print_objects(run: Invocation, objects: list[Object], *, alone: bool) -> None:
    name, argument = output_format(run)
    listed = {"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"resourceVersion": ""}}
    whole = objects[0] if alone else listed
    if name == "custom-columns":
        _print_columns(run, argument, objects)
    elif name == "jsonpath":
        run.write(jsonpath.Reader().render(argument, whole))
    else:
        run.write(yaml_text(whole) if name == "yaml" else json.dumps(whole, indent=4, sort_keys=True) + "\n")


def _print_columns(run: Invocation, spec: str, objects: list[Object]) -> None:
    columns = [column.partition(":") for column in spec[: jsonpath.MAX_CHARACTERS].split(",")]
    if bad := [header for header, colon, _ in columns if not colon]:
        raise Failure(f"unexpected custom-columns spec: {bad[0]}, expected <header>:<json-path-expr>")
    reader, paths = jsonpath.Reader(), [jsonpath.path(expression) for _, _, expression in columns]
    rows = [
        [",".join(map(reader.text, reader.values(steps, each))) or NONE for steps in paths]
        for each in objects
    ]
    run.tabulate([header for header, _, _ in columns], rows)


def same(before: Object, after: Object) -> bool:
    """Whether a write has changed nothing."""
    marks = [before["metadata"].get(key) == after["metadata"].get(key) for key in ("labels", "annotations")]
    return all(marks) and all(before.get(key) == after.get(key) for key in ("spec", "data"))


def dry_run_note(run: Invocation) -> str:
    if not run.on("dry-run"):
        return ""
    return " (server dry run)" if run.text("dry-run") == "server" else " (dry run)"


def report(run: Invocation, kind: Kind, written: Object, deed: str) -> None:
    name, label = output_format(run)[0], f"{kind.singular}/{written['metadata']['name']}"
    if name in ("", "name", "wide"):
        run.say(label if name == "name" else f"{label} {deed}{dry_run_note(run)}")
    else:
        print_objects(run, [written], alone=True)
