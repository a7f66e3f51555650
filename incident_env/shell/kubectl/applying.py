"""`kubectl apply`, `create -f` and `replace`."""

from incident_env.kube.api.documents import read_document
from incident_env.kube.api.objects import Object, annotations_of, with_metadata
from incident_env.kube.api.patches import three_way
from incident_env.kube.api.status import ApiError, quoted
from incident_env.shell.kubectl.changes import change
from incident_env.shell.kubectl.deletion import await_deletion, remove
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.manifests import LAST_APPLIED, Manifest, manifests, with_record
from incident_env.shell.kubectl.targets import Asked, Target, find


def _when(doing: str, manifest: Manifest) -> str:
    return f"error when {doing} {quoted(manifest.source)}: "


def _create(run: Invocation, manifest: Manifest, whole: Object, deed: str = "created") -> None:
    with run.going_on(source=_when("creating", manifest)):
        made = whole if run.is_drafting else run.client.create(manifest.kind, manifest.namespace, whole)
        report(run, manifest.kind, made, deed)


def _saved(run: Invocation, whole: Object) -> Object:
    return with_record(whole) if run.on("save-config") else whole


def create(run: Invocation) -> None:
    if run.words:
        raise Failure(f"Unexpected args: [{' '.join(run.words)}]")
    for each in manifests(run, named=False):
        _create(run, each, with_metadata(_saved(run, each.whole), resourceVersion=None))


def apply(run: Invocation) -> None:
    for each in manifests(run):
        with run.going_on(source=_when("applying", each)):
            live = find(run.client, *each[:3])
            if not run.on("server-side"):
                _apply(run, each, live)
            elif live:
                report(run, each.kind, change(run, Target(each.kind, live), each.whole), "serverside-applied")
            else:
                _create(run, each, each.whole, "serverside-applied")


def _apply(run: Invocation, manifest: Manifest, live: Object | None) -> None:
    """What the last `apply` stated and this one does not is removed. What others have set stays."""
    kind, wanted = manifest.kind, with_record(manifest.whole)
    if not live:
        return _create(run, manifest, with_metadata(wanted, resourceVersion=None))
    if not (record := annotations_of(live).get(LAST_APPLIED)):
        run.warn(
            f"Warning: resource {kind.plural}/{manifest.name} is missing the {LAST_APPLIED} annotation "
            "which is required by kubectl apply. kubectl apply should only be used on resources created "
            "declaratively by either kubectl create --save-config or kubectl apply. The missing annotation "
            "will be patched automatically."
        )
    if not (patch := three_way(kind, read_document(record) if record else None, wanted, live)):
        return report(run, kind, live, "unchanged")
    try:
        return report(run, kind, change(run, Target(kind, live), patch), "configured")
    except ApiError as error:
        if not run.on("force") or run.on("dry-run") or error.reason not in ("Invalid", "Conflict"):
            raise
    await_deletion(run, [Target(kind, run.client.delete(*manifest[:3]))])
    return _create(run, manifest, with_metadata(wanted, resourceVersion=None), "configured")


def replace(run: Invocation) -> None:
    found = manifests(run)
    if run.on("force"):
        return _replace_by_force(run, found)
    for each in found:
        with run.going_on(source=_when("replacing", each)):
            whole = _saved(run, each.whole)
            report(
                run, each.kind, whole if run.is_drafting else run.client.replace(*each[:3], whole), "replaced"
            )
    return None


def _replace_by_force(run: Invocation, found: list[Manifest]) -> None:
    if run.on("dry-run"):
        raise Failure("--dry-run can not be used when --force is set")
    await_deletion(run, remove(run, [Asked(*each[:3]) for each in found], missing_ok=True))
    for each in found:
        _create(run, each, with_metadata(_saved(run, each.whole), resourceVersion=None), "replaced")
