"""`kubectl rollout`."""

from incident_env.kube.api.kinds import DEPLOYMENT, REPLICA_SET, WORKLOADS
from incident_env.kube.api.objects import Object, annotations_of, dig, with_spec
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import quoted
from incident_env.kube.api.times import stamp
from incident_env.kube.printing.cells import NONE
from incident_env.kube.printing.rollouts import progress
from incident_env.shell.kubectl.changes import CHANGE_CAUSE, change
from incident_env.shell.kubectl.columns import aligned
from incident_env.shell.kubectl.describe.pods import pod_template
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import TIMED_OUT, Failure, Invocation
from incident_env.shell.kubectl.manifests import LAST_APPLIED
from incident_env.shell.kubectl.revisions import REVISION, revisions_of, template_of
from incident_env.shell.kubectl.targets import Target, asked_for, fetch, find

ROLLOUT_FLAGS = "selector/l= filename/f= output/o= field-manager="

_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
# A rollback takes a deployment's other annotations from the replica set.
_NOT_ROLLED_BACK = (
    LAST_APPLIED,
    *(
        f"deployment.kubernetes.io/{each}"
        for each in ("revision", "revision-history", "desired-replicas", "max-replicas")
    ),
)


def _workloads(run: Invocation) -> list[Target]:
    if not run.words and not run.text("filename"):
        raise Failure("required resource not specified")
    found = fetch(run, asked_for(run, run.words))
    if other := next((kind for kind, _ in found if kind not in WORKLOADS), None):
        raise Failure(f"rollouts are not supported for {other.resource}")
    if not found and not run.status:
        run.found_nothing()
    return found


def history(run: Invocation) -> None:
    for target in _workloads(run):
        revisions, number = revisions_of(run.client, *target), run.number("revision", 0)
        if number and number not in revisions:
            raise Failure("unable to find the specified revision")
        if run.text("output"):
            for each in [revisions[number]] if number else revisions.values():
                report(run, *_as_of(target, each), "")
        elif number:  # a real one leaves a template's tabs as they are
            lines = pod_template(_shown_template(target, revisions[number]))
            run.say("\n".join([f"{target} with revision #{number}", *lines, ""]))
        else:
            rows = [
                f"{each}\t{annotations_of(revisions[each]).get(CHANGE_CAUSE) or NONE}" for each in revisions
            ]
            body = ["REVISION\tCHANGE-CAUSE", *rows, ""] if rows else ["No rollout history found."]
            run.say(aligned("\n".join([f"{target} ", *body])))


def _as_of(target: Target, revision: Object) -> Target:
    if target.kind is DEPLOYMENT:
        return Target(REPLICA_SET, revision)
    return Target(target.kind, with_spec(target.whole, template=template_of(revision)))


def _shown_template(target: Target, revision: Object) -> Object:
    if target.kind is not DEPLOYMENT:
        return template_of(revision)
    cause = {CHANGE_CAUSE: annotations_of(revision).get(CHANGE_CAUSE) or None}
    template: Object = merged(revision["spec"]["template"], {"metadata": {"annotations": cause}})
    return template


def undo(run: Invocation) -> None:
    for target in _workloads(run):
        with run.going_on():
            number, earlier = _earlier(run, target, run.number("to-revision", 0))
            if target.whole["spec"].get("paused"):
                raise Failure(
                    "you cannot rollback a paused deployment; resume it first with 'kubectl rollout resume' "
                    "and try again"
                )
            if template_of(earlier) == target.whole["spec"]["template"]:
                report(run, *target, f"skipped rollback (current template already matches revision {number})")
            else:
                report(
                    run, target.kind, change(run, target, _rollback(target, earlier), "json"), "rolled back"
                )


def _earlier(run: Invocation, target: Target, number: int) -> tuple[int, Object]:
    revisions = revisions_of(run.client, *target)
    if not number and len(revisions) < 2:
        if target.kind is DEPLOYMENT:
            raise Failure(f"no rollout history found for deployment {quoted(target.name)}")
        raise Failure("no last revision to roll back to")
    if number and number not in revisions:
        raise Failure(f"unable to find specified revision {number} in history")
    return number, revisions[number or [*revisions][-2]]


def _rollback(target: Target, earlier: Object) -> list[Object]:
    patch = [{"op": "replace", "path": "/spec/template", "value": template_of(earlier)}]
    if target.kind is DEPLOYMENT:
        notes = {key: value for key, value in annotations_of(target.whole).items() if key in _NOT_ROLLED_BACK}
        notes |= {key: value for key, value in annotations_of(earlier).items() if key not in _NOT_ROLLED_BACK}
        patch.append({"op": "add", "path": "/metadata/annotations", "value": notes})
    return patch


def restart(run: Invocation) -> None:
    now = stamp(run.client.now_unix_s)
    patch = {"spec": {"template": {"metadata": {"annotations": {_RESTARTED_AT: now}}}}}
    for target in _workloads(run):
        with run.going_on("failed to patch: "):
            if target.whole["spec"].get("paused"):
                raise Failure(f"{_named(target)} can't restart paused deployment (run rollout resume first)")
            if annotations_of(target.whole["spec"]["template"]).get(_RESTARTED_AT) == now:
                raise Failure(
                    f"failed to create patch for {target.name}: if restart has already been triggered "
                    "within the past second, please wait before attempting to trigger another"
                )
            report(run, target.kind, change(run, target, patch), "restarted")


def _named(target: Target) -> str:
    return f"{target.kind.resource} {quoted(target.name)}"


def pause(run: Invocation, *, paused: bool = True) -> None:
    for target in _workloads(run):
        with run.going_on("failed to patch: "):
            if target.kind is not DEPLOYMENT:
                raise Failure(f"{_named(target)} {'pausing' if paused else 'resuming'} is not supported")
            if target.whole["spec"].get("paused", False) == paused:
                raise Failure(f"{_named(target)} is {'already' if paused else 'not'} paused")
            after = change(run, target, {"spec": {"paused": paused or None}})
            report(run, DEPLOYMENT, after, "paused" if paused else "resumed")


def status(run: Invocation) -> None:
    for target in _workloads(run):
        present = dig(target.whole, "metadata", "annotations", REVISION)
        if (number := run.number("revision", 0)) and present not in (None, str(number)):
            raise Failure(f"desired revision ({number}) is different from the running revision ({present})")
        _follow(run, target)


def _follow(run: Invocation, target: Target) -> None:
    said = [""]

    def is_over() -> bool:
        if not (workload := find(run.client, *target.address)):
            raise Failure("object has been deleted")
        state, message = progress(target.kind, workload)
        if state == "failed":
            raise Failure(message)
        if message != said[0]:
            run.say(message)
            said[0] = message
        return state == "done" or not run.on("watch", usual=True)

    if not run.waits_until(is_over, run.duration_s("timeout")):
        raise Failure(TIMED_OUT)
