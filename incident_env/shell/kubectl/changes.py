"""`kubectl scale`, `patch`, `label`, `annotate` and `delete`."""

from incident_env.kube import writing
from incident_env.kube.api.documents import read_document
from incident_env.kube.api.status import ApiError, no_such_resource, quoted
from incident_env.kube.kinds.deployments import CHANGE_CAUSE, DEPLOYMENTS
from incident_env.shell.kubectl.formats import dry_run_note, report, same
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import split_pairs, targets


def scale(run: Invocation) -> None:
    if not run.text("replicas"):
        raise Failure('required flag(s) "replicas" not set')
    if (replicas := run.number("replicas")) < 0:
        raise Failure("The --replicas=COUNT flag is required, and COUNT must be greater than or equal to 0")
    if not (found := targets(run, run.words)) and not run.status:
        raise Failure("no objects passed to scale")
    for kind, item in found:
        if kind is not DEPLOYMENTS:
            raise no_such_resource()
        present = kind.object(run.visit, item)["spec"]["replicas"]
        if (expected := run.number("current-replicas", present)) != present:
            raise Failure(f"Expected replicas to be {expected}, was {present}")
        scaled = writing.patch(run.visit, kind, *item[:2], {"spec": {"replicas": replicas}})
        report(run, kind, scaled, "scaled")


def patch(run: Invocation) -> None:
    if (how := run.text("type", "strategic").lower()) not in ("json", "merge", "strategic"):
        raise Failure(f"--type must be one of [json merge strategic], not {quoted(how)}")
    if not (text := run.text("patch")):
        raise Failure("must specify --patch or --patch-file containing the contents of the patch")
    try:
        change = read_document(text)
    except ApiError as error:
        raise Failure(f"unable to parse {quoted(text)}: {error}") from None
    for kind, item in targets(run, run.words):
        before, after = kind.object(run.visit, item), writing.patch(run.visit, kind, *item[:2], change, how)
        report(run, kind, after, "patched (no change)" if same(before, after) else "patched")


def mark(noun: str, run: Invocation) -> None:
    """`noun` is `label` or `annotation`."""
    words, marks = split_pairs(run.words)
    if not marks:
        raise Failure(f"at least one {noun} update is required")
    for kind, item in targets(run, words):
        before = kind.object(run.visit, item)
        had = before["metadata"].get(f"{noun}s", {})
        clashes = [key for key, value in marks.items() if value is not None and had.get(key, value) != value]
        if clashes and clashes != [CHANGE_CAUSE] and not run.on("overwrite"):
            clash = f"'{clashes[0]}' already has a value ({had[clashes[0]]})"
            declared = f"--overwrite is false but found the following declared annotation(s): {clash}"
            raise Failure(f"{clash}, and --overwrite is false" if noun == "label" else declared)
        after = writing.patch(run.visit, kind, *item[:2], {"metadata": {f"{noun}s": marks}}, "merge")
        added = any(value is not None for value in marks.values())
        labelled = "not labeled" if same(before, after) else "labeled" if added else "unlabeled"
        report(run, kind, after, labelled if noun == "label" else "annotated")


def delete(run: Invocation) -> None:
    if run.on("force"):
        run.warn(
            "Warning: Immediate deletion does not wait for confirmation that the running resource has been "
            "terminated. The resource may continue to run on the cluster indefinitely."
        )
    if not (found := targets(run, run.words)) and not run.status and not run.on("ignore-not-found"):
        run.say("No resources found")
    for kind, item in found:
        with run.going_on():
            writing.delete(run.visit, kind, *item[:2], force=run.on("force"))
            deed = "force deleted" if run.on("force") else "deleted"
            place = f" from {item.namespace} namespace" if item.namespace else ""
            run.say(f"{kind.singular} {quoted(item.name)} {deed}{place}{dry_run_note(run)}")
