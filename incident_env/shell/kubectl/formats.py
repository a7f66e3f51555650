"""What `-o` makes of objects, and what is said of one that has been changed."""

import json

from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig, with_metadata
from incident_env.kube.api.status import quoted
from incident_env.kube.printing.cells import NONE
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.yaml_text import yaml_text

WRITING = "output/o= dry-run record field-manager= save-config validate show-managed-fields"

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
    if name in ("json", "yaml") and not run.on("show-managed-fields"):
        objects = [
            with_metadata(each, managedFields=None) if dig(each, "metadata", "managedFields") else each
            for each in objects
        ]
    listed = {"apiVersion": "v1", "kind": "List", "items": objects, "metadata": {"resourceVersion": ""}}
    whole = objects[0] if alone else listed
    if name == "custom-columns":
        _print_columns(run, argument, objects)
    elif name == "jsonpath":
        run.write(jsonpath.Reader().render(argument, whole))
    else:
        run.write(yaml_text(whole) if name == "yaml" else json_text(whole, indent=4) + "\n")


def json_text(value: Object, indent: int | None = None) -> str:
    """As Go writes it, which escapes what HTML would read and nothing else that is printable."""
    separators = (",", ": " if indent else ":")
    text = json.dumps(value, indent=indent, separators=separators, sort_keys=True, ensure_ascii=False)
    return text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")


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


def dry_run_note(run: Invocation) -> str:
    if not run.on("dry-run"):
        return ""
    return " (server dry run)" if run.text("dry-run") == "server" else " (dry run)"


def report(run: Invocation, kind: Kind, written: Object, deed: str) -> None:
    name, label = output_format(run)[0], f"{kind.singular}/{dig(written, 'metadata', 'name', default='')}"
    if name in ("", "name", "wide"):
        run.say(label if name == "name" else f"{label} {deed}{dry_run_note(run)}")
    else:
        run.write("---\n" * (name == "yaml" and any(run.stdout)))
        print_objects(run, [written], alone=True)
