"""`kubectl rollout`."""

from incident_env.catalog.vocabulary import Look
from incident_env.kube import writing
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kind import NONE, Item
from incident_env.kube.kinds.deployments import CHANGE_CAUSE, DEADLINE_EXCEEDED, DEPLOYMENTS
from incident_env.kube.kinds.replica_sets import REPLICA_SETS
from incident_env.kube.templates import RESTARTED_AT, with_annotation
from incident_env.kube.watching import last_word, watch
from incident_env.shell.kubectl.columns import aligned
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.sections import one_line, pod_template
from incident_env.shell.kubectl.targets import Target, asked_for, fetch
from incident_env.world.dates import timestamp

ROLLOUT_FLAGS = "selector/l= filename/f= output/o="


def _deployments(run: Invocation) -> list[Item]:
    if not run.words and not run.text("filename"):
        raise Failure("required resource not specified")
    found = fetch(run, asked_for(run, run.words))
    if other := next((kind for kind, _ in found if kind is not DEPLOYMENTS), None):
        raise Failure(f"rollouts are not supported for {other.resource}")
    if not found and not run.status:
        run.found_nothing()
    return [item for _, item in found]


def _revisions(run: Invocation, deployment: Item) -> dict[int, Item]:
    run.visit.glance(Look.CHANGES, [deployment.source])
    return {each.source.revision.number: each for each in REPLICA_SETS.items(run.visit, [deployment.source])}


def history(run: Invocation) -> None:
    for item in _deployments(run):
        revisions, number = _revisions(run, item), run.number("revision", 0)
        if number and number not in revisions:
            raise Failure("unable to find the specified revision")
        if run.text("output"):
            _print_replica_sets(run, [revisions[number]] if number else list(revisions.values()))
        elif number:  # a real one leaves a template's tabs as they are
            lines = pod_template(_annotated_template(run, revisions[number]))
            run.say("\n".join([f"{Target(DEPLOYMENTS, item)} with revision #{number}", *lines, ""]))
        else:
            rows = (
                f"{each}\t{one_line(revisions[each].source.revision.cause) or NONE}" for each in revisions
            )
            run.say(
                aligned("\n".join([f"{Target(DEPLOYMENTS, item)} ", "REVISION\tCHANGE-CAUSE", *rows, ""]))
            )


def _print_replica_sets(run: Invocation, replica_sets: list[Item]) -> None:
    for place, item in enumerate(replica_sets):
        if place and run.text("output") == "yaml":
            run.say("---")
        report(run, REPLICA_SETS, REPLICA_SETS.object(run.visit, item), "")


def _annotated_template(run: Invocation, replica_set: Item) -> Object:
    template: Object = REPLICA_SETS.object(run.visit, replica_set)["spec"]["template"]
    cause = replica_set.source.revision.cause
    return with_annotation(template, CHANGE_CAUSE, cause) if cause else template


def undo(run: Invocation) -> None:
    for item in _deployments(run):
        with run.going_on():
            _undo(run, item, run.number("to-revision", 0))


def _undo(run: Invocation, item: Item, number: int) -> None:
    revisions = [each.source.revision for each in _revisions(run, item).values()]
    if not number and len(revisions) < 2:
        raise Failure(f"no rollout history found for deployment {quoted(item.name)}")
    earlier = next((each for each in revisions if each.number == number), None) if number else revisions[-2]
    if earlier is None:
        raise Failure(f"unable to find specified revision {number} in history")
    whole = DEPLOYMENTS.object(run.visit, item)
    if earlier.template == whole["spec"]["template"]:
        return report(
            run, DEPLOYMENTS, whole, f"skipped rollback (current template already matches revision {number})"
        )
    undone = merged(whole, {"metadata": {"annotations": {CHANGE_CAUSE: earlier.cause}}})
    undone["spec"] = whole["spec"] | {"template": earlier.template}
    return report(run, DEPLOYMENTS, writing.replace(run.visit, DEPLOYMENTS, *item[:2], undone), "rolled back")


def restart(run: Invocation) -> None:
    stamped = {"metadata": {"annotations": {RESTARTED_AT: timestamp(run.visit.scene, run.visit.now_s)}}}
    patch = {"spec": {"template": stamped}}
    for item in _deployments(run):
        with run.going_on("failed to patch: "):
            report(run, DEPLOYMENTS, writing.patch(run.visit, DEPLOYMENTS, *item[:2], patch), "restarted")


def status(run: Invocation) -> None:
    """Whatever its timeout, it takes no time or one `wait`."""
    for item in _deployments(run):
        over = _print_status(run, DEPLOYMENTS.object(run.visit, item))
        if not over and (run.on("watch") or not run.text("watch")):
            for _, then, later in watch(
                run.visit, DEPLOYMENTS, item.namespace, "", f"metadata.name={item.name}"
            ):
                _print_status(run, last_word(then, DEPLOYMENTS, later))


def _print_status(run: Invocation, deployment: Object) -> bool:
    """Returns whether the rollout is over."""
    name = quoted(deployment["metadata"]["name"])
    wanted = deployment["spec"]["replicas"]
    status = deployment["status"]
    pods, updated, ready = (
        status.get(field, 0) for field in ("replicas", "updatedReplicas", "availableReplicas")
    )
    if status["conditions"][-1]["reason"] == DEADLINE_EXCEEDED:
        raise Failure(f"deployment {name} exceeded its progress deadline")
    if updated < wanted:
        left = f"{updated} out of {wanted} new replicas have been updated"
    elif pods > updated:
        left = f"{pods - updated} old replicas are pending termination"
    elif ready < updated:
        left = f"{ready} of {updated} updated replicas are available"
    else:
        run.say(f"deployment {name} successfully rolled out")
        return True
    run.say(f"Waiting for deployment {name} rollout to finish: {left}...")
    return False
