"""`kubectl scale`, `patch`, `label` and `annotate`, and the patch by which other commands write."""

from typing import Any

from incident_env.kube.api.documents import read_document
from incident_env.kube.api.objects import Object
from incident_env.kube.api.patches import merged, patched
from incident_env.kube.api.status import ApiError, no_such_resource, quoted
from incident_env.shell.kubectl.files import file_text
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Target, split_pairs, targets

CHANGE_CAUSE = "kubernetes.io/change-cause"


def change(run: Invocation, target: Target, patch: Any, how: str = "strategic") -> Object:
    if run.on("record") and how != "json" and isinstance(patch, dict):
        cause = " ".join(["kubectl", *run.arguments])
        patch = merged(patch, {"metadata": {"annotations": {CHANGE_CAUSE: cause}}})
    if run.is_drafting:
        drafted: Object = patched(target.kind, target.whole, patch, how)
        return drafted
    return run.client.patch(*target.address, patch, how)


def scale(run: Invocation) -> None:
    run.required("replicas")
    if (replicas := run.number("replicas")) < 0:
        raise Failure("The --replicas=COUNT flag is required, and COUNT must be greater than or equal to 0")
    if not (found := targets(run, run.words)) and not run.status:
        raise Failure("no objects passed to scale")
    for target in found:
        if not target.kind.scalable:
            raise no_such_resource()
        present = target.whole["spec"]["replicas"]
        if (expected := run.number("current-replicas")) not in (-1, present):
            raise Failure(f"Expected replicas to be {expected}, was {present}")
        report(run, target.kind, change(run, target, {"spec": {"replicas": replicas}}, "merge"), "scaled")


def patch(run: Invocation) -> None:
    if (how := run.text("type", "strategic").lower()) not in ("json", "merge", "strategic"):
        raise Failure(f"--type must be one of [json merge strategic], not {quoted(how)}")
    if run.has("patch") and run.has("patch-file"):
        raise Failure("cannot specify --patch and --patch-file together")
    if not (text := file_text(run, run.text("patch-file")) if run.has("patch-file") else run.text("patch")):
        raise Failure("must specify --patch or --patch-file containing the contents of the patch")
    try:
        document = read_document(text)
    except ApiError as error:
        raise Failure(f"unable to parse {quoted(text)}: {error}") from None
    for target in targets(run, run.words):
        after = change(run, target, document, how)
        if not isinstance(after, dict):
            raise Failure("the patch does not leave an object")
        report(run, target.kind, after, "patched (no change)" if after == target.whole else "patched")


def mark(noun: str, run: Invocation) -> None:
    """`noun` is `label` or `annotation`."""
    words, marks = split_pairs(run.words)
    if not marks and not run.on("list"):
        raise Failure(f"at least one {noun} update is required")
    for target in targets(run, words):
        had = target.whole["metadata"].get(f"{noun}s", {})
        if run.on("list"):
            run.write("".join(f"{key}={value}\n" for key, value in sorted(merged(had, marks).items())))
            continue
        clashes = [key for key, value in marks.items() if value is not None and had.get(key, value) != value]
        if clashes and clashes != [CHANGE_CAUSE] and not run.on("overwrite"):
            clash = f"'{clashes[0]}' already has a value ({had[clashes[0]]})"
            declared = f"--overwrite is false but found the following declared annotation(s): {clash}"
            raise Failure(f"{clash}, and --overwrite is false" if noun == "label" else declared)
        absent = [key for key, value in marks.items() if value is None and key not in had and noun == "label"]
        run.write("".join(f"label {quoted(key)} not found.\n" for key in absent))
        after = change(run, target, {"metadata": {f"{noun}s": marks}}, "merge")
        now = after["metadata"].get(f"{noun}s", {})
        labelled = "not labeled" if now == had else "unlabeled" if len(now) < len(had) else "labeled"
        report(run, target.kind, after, labelled if noun == "label" else "annotated")
