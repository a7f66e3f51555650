"""`kubectl get`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote

from incident_env.backends.kubernetes.api import respond
from incident_env.backends.web import Request
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, labels_of, namespace_of
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.printing.tables import TABLES
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.columns import table
from incident_env.shell.kubectl.formats import output_format, print_objects, report
from incident_env.shell.kubectl.invocation import FOREVER_S, Failure, Invocation
from incident_env.shell.kubectl.targets import Asked, Target, asked_for, fetch

GET_FLAGS = (
    "selector/l= field-selector= all-namespaces/A filename/f= output/o= sort-by= no-headers show-labels "
    "show-kind label-columns/L= ignore-not-found watch/w watch-only chunk-size= show-managed-fields raw="
)
MAX_LABEL_COLUMNS = 16

_Seen = tuple[Object, float]  # with the time at which it was


def get(run: Invocation) -> None:
    if run.has("raw"):
        path, _, query = run.text("raw").partition("?")
        return run.write(respond(run.client, Request("GET", unquote(path), query)).body)
    asked, (name, _) = asked_for(run, run.words), output_format(run)
    found = _sorted(run, fetch(run, asked, for_table=name in ("", "wide") and not run.text("sort-by")))
    if (run.on("watch") or run.on("watch-only")) and not run.status:
        _watch(run, asked, found)
    elif name == "name":
        run.write("".join(f"{target}\n" for target in found))
    elif name in ("", "wide"):
        _print_tables(run, asked, found)
    elif found or not asked[0].name:
        print_objects(run, [whole for _, whole in found], alone=len(asked) == 1 and bool(asked[0].name))
    return None


def _print_tables(run: Invocation, asked: list[Asked], found: list[Target]) -> None:
    mixed, now = run.on("show-kind") or len({each.kind for each in asked}) > 1, run.client.now_unix_s
    tables = [
        table(_rows(run, kind, [(whole, now) for _, whole in targets], mixed=mixed))
        for kind, targets in groupby(found, itemgetter(0))
    ]
    run.write(("" if run.on("no-headers") else "\n").join(tables))
    if not found and not run.status and not run.on("ignore-not-found"):
        run.found_nothing(namespaced=asked[0].kind.namespaced)


def _watch(run: Invocation, asked: list[Asked], found: list[Target]) -> None:
    if len(asked) > 1:
        raise Failure("you may only specify a single resource type")
    kind, now = asked[0].kind, run.client.now_unix_s
    seen = [(whole, now) for _, whole in found if not run.on("watch-only")] + [*_changes(run, asked[0])]
    if output_format(run)[0] not in ("", "wide"):
        for whole, _ in seen:
            report(run, kind, whole, "")
    elif seen:
        run.write(table(_rows(run, kind, seen, mixed=run.on("show-kind"))))


def _changes(run: Invocation, asked: Asked) -> Iterator[_Seen]:
    client, (kind, namespace, name) = run.client, asked
    fields, version = f"metadata.name={name}" if name else run.text("field-selector"), client.version
    for _ in client.waiting(run.duration_s("request-timeout") or FOREVER_S):
        changes, version = (
            client.changes(kind, namespace, run.text("selector"), fields, version),
            client.version,
        )
        yield from ((whole, client.now_unix_s) for _, whole in changes)


def _rows(run: Invocation, kind: Kind, seen: list[_Seen], *, mixed: bool) -> list[Sequence[object]]:
    wide, spread = run.text("output") == "wide", kind.namespaced and not run.namespace
    columns, row_of = TABLES[kind].columns, TABLES[kind].row
    pick = itemgetter(*(place for place, column in enumerate(columns) if wide or column[0] != "+"))
    keys, labelled = run.listed("label-columns")[:MAX_LABEL_COLUMNS], run.on("show-labels")
    headers = [*pick(columns), *(key.rpartition("/")[2] for key in keys), *["labels"] * labelled]
    heading = ["NAMESPACE"] * spread + [each.lstrip("+").upper() for each in headers]
    rows: list[Sequence[object]] = [] if run.on("no-headers") else [heading]
    prefixed = mixed and columns[0] == "Name"
    for whole, now in seen:
        row = pick(row_of(whole, now))
        if prefixed:
            row = f"{kind.singular}/{row[0]}", *row[1:]
        if keys or labelled:
            labels = labels_of(whole)
            row = *row, *(labels.get(key, "") for key in keys), *[selector_text(labels)] * labelled
        rows.append((namespace_of(whole), *row) if spread else row)
    return rows


def _sorted(run: Invocation, found: list[Target]) -> list[Target]:
    if not (expression := run.text("sort-by")) or not found:
        return found
    reader, steps = jsonpath.Reader(), jsonpath.path(expression)
    values = [reader.values(steps, whole)[:1] for _, whole in found]
    if not any(values):
        raise Failure(f'couldn\'t find any field with path "{expression}" in the list of objects')
    ranks = [[_rank(reader.text(each)) for each in value if each is not None] for value in values]
    return [target for _, target in sorted(zip(ranks, found, strict=True), key=itemgetter(0))]


def _rank(text: str) -> tuple[float, str]:
    try:
        return amount(text), ""
    except ValueError:
        return 0.0, text
