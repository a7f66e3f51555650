"""`kubectl set`, but for `set env`."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.patches import merged
from incident_env.kube.api.quantities import canonical
from incident_env.kube.api.selectors import label_selector
from incident_env.kube.api.status import quoted
from incident_env.shell.kubectl.changes import change
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Target, split_pairs, targets

_GROUPS = ("containers", "initContainers")
_POD_SPECS = {
    kinds.POD: ("spec",),
    kinds.CRON_JOB: ("spec", "jobTemplate", "spec", "template", "spec"),
    **dict.fromkeys((*kinds.WORKLOADS, kinds.REPLICA_SET, kinds.JOB), ("spec", "template", "spec")),
}


def pod_spec(target: Target) -> Object:
    if target.kind not in _POD_SPECS:
        raise Failure(f"the object is not a pod or does not have a pod template: {target}")
    spec: Object = dig(target.whole, *_POD_SPECS[target.kind])
    return spec


def chosen_containers(run: Invocation, target: Target) -> Iterator[Object]:
    spec, pattern = pod_spec(target), run.text("containers", "*")
    return (each for group in _GROUPS for each in spec.get(group, ()) if fnmatchcase(each["name"], pattern))


def _set(run: Invocation, target: Target, fields: Object, what: str, deed: str) -> None:
    """Like the real one, it says nothing if nothing changes."""
    spec = pod_spec(target)
    patch: Object = {field: value for field, value in fields.items() if value != spec.get(field)}
    if not patch:
        return
    for step in reversed(_POD_SPECS[target.kind]):
        patch = {step: patch}
    with run.going_on(f"failed to patch {what} update to pod template{':' * (what != 'resources')} "):
        report(run, target.kind, change(run, target, patch, "merge"), deed)


def set_containers(
    run: Invocation, target: Target, edit: Callable[[Object], Object], what: str, deed: str
) -> None:
    """`edit` gives the merge patch for one container."""
    spec, names = pod_spec(target), {each["name"] for each in chosen_containers(run, target)}
    if not names:
        raise Failure(f"unable to find container named {run.text('containers')}")
    fields = {
        group: [merged(each, edit(each)) if each["name"] in names else each for each in spec[group]]
        for group in _GROUPS
        if group in spec
    }
    _set(run, target, fields, what, deed)


def set_image(run: Invocation) -> None:
    words, images = split_pairs(run.words)
    if not images:
        raise Failure("at least one image update is required")

    def edit(container: Object) -> Object:
        return {"image": images.get(container["name"], images.get("*", container.get("image")))}

    for target in targets(run, words):
        known = {"*", *(each["name"] for each in chosen_containers(run, target))}
        set_containers(run, target, edit, "image", "image updated")
        for name in (each for each in images if each not in known):
            run.fail(f"error: unable to find container named {quoted(name)}")


def set_resources(run: Invocation) -> None:
    resources = {bound: quantities(run.text(bound)) for bound in ("limits", "requests") if run.text(bound)}
    if not resources:
        raise Failure("you must specify an update to requests or limits (in the form of --requests/--limits)")
    for target in targets(run, run.words):
        set_containers(
            run, target, lambda _: {"resources": resources}, "resources", "resource requirements updated"
        )


def quantities(text: str) -> dict[str, str]:
    found = {}
    for statement in text.split(","):
        name, equals, size = statement.partition("=")
        if not equals:
            raise Failure(f"invalid argument syntax {statement}, expected <resource>=<value>")
        try:
            found[name] = canonical(size)
        except ValueError as error:
            raise Failure(str(error)) from None
    return found


def set_service_account(run: Invocation) -> None:
    if not run.words:
        raise Failure("serviceaccount is required")
    *words, account = run.words
    for target in targets(run, words):
        if pod_spec(target).get("serviceAccountName") == account:
            report(run, *target, "serviceaccount updated")
        else:
            fields = dict.fromkeys(("serviceAccountName", "serviceAccount"), account)
            _set(run, target, fields, "ServiceAccountName", "serviceaccount updated")


def set_selector(run: Invocation) -> None:
    if len(run.words) < 2 - run.has("filename"):
        raise Failure("one selector is required")
    *words, text = run.words
    wanted = equalities(text)
    for target in targets(run, words):
        if target.kind is not kinds.SERVICE:
            raise Failure("setting a selector is only supported for Services")
        selector = dict.fromkeys(target.whole["spec"].get("selector", ())) | wanted
        report(
            run,
            target.kind,
            change(run, target, {"spec": {"selector": selector}}, "merge"),
            "selector updated",
        )


def equalities(text: str) -> dict[str, str]:
    """Labels, written as a selector."""
    terms = label_selector(text)
    if any(not wanted or values is None or len(values) != 1 for _, values, wanted in terms):
        raise Failure(f"{quoted(text)} may only have terms of the form KEY=VALUE")
    return {key: values[0] for key, values, _ in terms if values}
