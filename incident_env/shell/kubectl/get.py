"""`kubectl get`."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from incident_env.kube.api.quantities import amount
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.kind import Item, Kind
from incident_env.kube.visit import Visit
from incident_env.kube.watching import watch
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.formats import output_format, print_objects
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Asked, Target, asked_for, fetch

GET_FLAGS = (
    "selector/l= field-selector= all-namespaces/A filename/f= output/o= sort-by= no-headers show-labels "
    "show-kind label-columns/L= ignore-not-found watch/w chunk-size= show-managed-fields"
)
MAX_LABEL_COLUMNS = 16


def get(run: Invocation) -> None:
    asked, (name, _) = asked_for(run, run.words), output_format(run)
    found = _sorted(run, fetch(run, asked))
    if name == "name":
        run.write("".join(f"{target}\n" for target in found))
    elif name in ("", "wide"):
        _print_tables(run, asked, found)
    elif found or not asked[0].name:
        alone = len(asked) == 1 and bool(asked[0].name)
        print_objects(run, [kind.object(run.visit, item) for kind, item in found], alone=alone)


def _print_tables(run: Invocation, asked: list[Asked], found: list[Target]) -> None:
    mixed = run.on("show-kind") or len({each.kind for each in asked}) > 1
    later = _watched(run, asked) if run.on("watch") and not run.status else []
    tables = [
        table(_rows(run, kind, [(run.visit, item) for _, item in targets] + later, mixed=mixed))
        for kind, targets in groupby(found, itemgetter(0))
    ]
    run.write(("" if run.on("no-headers") else "\n").join(tables))
    if not found and not run.status and not run.on("ignore-not-found"):
        run.found_nothing(namespaced=asked[0].kind.namespaced)


def _watched(run: Invocation, asked: list[Asked]) -> list[tuple[Visit, Item]]:
    if len(asked) > 1:
        raise Failure("you may only specify a single resource type")
    kind, namespace, name = asked[0]
    fields = f"metadata.name={name}" if name else run.text("field-selector")
    return [(then, item) for _, then, item in watch(run.visit, kind, namespace, run.text("selector"), fields)]


def _rows(
    run: Invocation, kind: Kind, items: list[tuple[Visit, Item]], *, mixed: bool
) -> list[Sequence[object]]:
    wide, spread = run.text("output") == "wide", kind.namespaced and not run.namespace
    shown = [place for place, column in enumerate(kind.columns) if wide or column[0] != "+"]
    keys = [key for each in run.every("label-columns") for key in each.split(",")][:MAX_LABEL_COLUMNS]
    pick, labelled = itemgetter(*shown), run.on("show-labels")
    headers = [*pick(kind.columns), *(key.rpartition("/")[2] for key in keys), *["labels"] * labelled]
    heading = ["NAMESPACE"] * spread + [each.lstrip("+").upper() for each in headers]
    rows: list[Sequence[object]] = [] if run.on("no-headers") else [heading]
    prefixed = mixed and kind.columns[0] == "Name"
    for visit, item in items:
        row = pick(kind.row(visit, item))
        if prefixed:
            row = f"{kind.singular}/{row[0]}", *row[1:]
        if keys or labelled:
            row = *row, *(item.labels.get(key, "") for key in keys), *[selector_text(item.labels)] * labelled
        rows.append((item.namespace, *row) if spread else row)
    return rows


def _sorted(run: Invocation, found: list[Target]) -> list[Target]:
    if not (expression := run.text("sort-by")) or not found:
        return found
    reader, steps = jsonpath.Reader(), jsonpath.path(expression)
    values = [reader.values(steps, kind.object(run.visit, item))[:1] for kind, item in found]
    if not any(values):
        raise Failure(f'couldn\'t find any field with path "{expression}" in the list of objects')
    ranks = [[_rank(reader.text(each)) for each in value] for value in values]
    return [target for _, target in sorted(zip(ranks, found, strict=True), key=itemgetter(0))]


def _rank(text: str) -> tuple[float, str]:
    try:
        return amount(text), ""
    except ValueError:
        return 0.0, text
