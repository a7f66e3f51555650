"""`kubectl delete`."""

from incident_env.kube.api.status import ApiError, quoted
from incident_env.kube.client import Propagation
from incident_env.shell.kubectl.formats import dry_run_note
from incident_env.shell.kubectl.invocation import TIMED_OUT, Failure, Invocation
from incident_env.shell.kubectl.targets import Asked, Target, fetch, is_gone, named

DELETING = "force wait grace-period= timeout= cascade"

_CASCADES: dict[str, Propagation] = {
    **dict.fromkeys(("background", "true"), "Background"),
    **dict.fromkeys(("orphan", "false"), "Orphan"),
    "foreground": "Foreground",
}


def delete(run: Invocation) -> None:
    asked = named(run, run.words)
    if run.on("now") and run.has("grace-period"):
        raise Failure("--now and --grace-period cannot be specified together")
    if run.on("force") and run.number("grace-period") > 0:
        raise Failure("--force and --grace-period greater than 0 cannot be specified together")
    if run.on("force"):
        run.warn(
            "Warning: Immediate deletion does not wait for confirmation that the running resource has been "
            "terminated. The resource may continue to run on the cluster indefinitely."
        )
    if by_selector := not asked[0].name:
        asked = [each.address for each in fetch(run, asked)]
    if not asked and not run.status and not run.on("ignore-not-found"):
        run.say("No resources found")
    removed = remove(
        run, asked, missing_ok=by_selector or run.on("ignore-not-found"), at_once=run.on("force")
    )
    if run.on("wait", usual=True):
        await_deletion(run, removed)


def remove(run: Invocation, asked: list[Asked], *, missing_ok: bool, at_once: bool = False) -> list[Target]:
    if (cascade := run.text("cascade", "background")) not in _CASCADES:
        raise Failure(f'invalid cascade value ({cascade}). Must be "background", "foreground", or "orphan"')
    given = 1 if run.on("now") else run.number("grace-period")
    grace_s = 0 if at_once else None if given < 0 else max(given, 1)
    removed = []
    for kind, namespace, name in asked:
        with run.going_on():
            try:
                if not run.is_drafting:
                    last = run.client.delete(kind, namespace, name, grace_s, _CASCADES[cascade])
                    removed.append(Target(kind, last))
            except ApiError as error:
                if missing_ok and error.reason == "NotFound":
                    continue
                raise
            deed = "force deleted" if at_once else "deleted"
            place = f" from {namespace} namespace" if namespace else ""
            said = f"{kind.singular} {quoted(name)} {deed}{place}{dry_run_note(run)}"
            run.say(f"{kind.singular}/{name}" if run.text("output") == "name" else said)
    return removed


def await_deletion(run: Invocation, removed: list[Target]) -> None:
    left = [] if run.on("dry-run") else list(removed)

    def are_gone() -> bool:
        left[:] = [each for each in left if not is_gone(run.client, each)]
        return not left

    if not run.waits_until(are_gone, run.duration_s("timeout")):
        raise Failure(f"{TIMED_OUT} on {left[0].kind.plural}/{left[0].name}")
