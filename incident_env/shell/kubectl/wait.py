"""`kubectl wait`."""

from incident_env.kube.api.objects import Object, dig
from incident_env.kube.api.status import quoted
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.invocation import TIMED_OUT, Failure, Invocation
from incident_env.shell.kubectl.targets import Target, fetch, find, is_gone, named

WAIT_FLAGS = "selector/l= field-selector= all all-namespaces/A filename/f= for= timeout="

_USUAL_TIMEOUT_S = 30.0


def wait(run: Invocation) -> None:
    condition = run.text("for")
    if condition not in ("create", "delete") and not condition.startswith(("condition=", "jsonpath=")):
        raise Failure(f"unrecognized condition: {quoted(condition)}")
    asked = named(run, run.words)
    timeout_s = run.duration_s("timeout") if run.has("timeout") else _USUAL_TIMEOUT_S
    if condition in ("create", "delete"):
        run.add("ignore-not-found", "true")
    if condition == "create" and not run.waits_until(lambda: len(fetch(run, asked)) >= len(asked), timeout_s):
        raise Failure(TIMED_OUT)
    if not (left := fetch(run, asked)) and not run.status and condition != "delete":
        raise Failure("no matching resources found")

    def are_met() -> bool:
        while left and _holds(run, left[0], condition):
            run.say(f"{left.pop(0)} condition met")
        return not left

    # A timeout of zero asks for one look.
    if not (run.waits_until(are_met, timeout_s) if timeout_s else are_met()):
        for target in left:
            if _holds(run, target, condition):
                run.say(f"{target} condition met")
            else:
                why = f"{TIMED_OUT} on" if timeout_s else "condition not met for"
                run.fail(f"error: {why} {target.kind.plural}/{target.name}")


def _holds(run: Invocation, target: Target, condition: str) -> bool:
    if condition == "delete":
        return is_gone(run.client, target)
    if not (whole := find(run.client, *target.address)):
        return False
    form, _, test = condition.partition("=")
    if form == "jsonpath":
        expression, _, value = test.rpartition("}") if "}" in test else test.partition("=")
        reader, steps = jsonpath.Reader(), jsonpath.path(expression.lstrip("'"))
        shown, value = [*map(reader.text, reader.values(steps, whole))], value.lstrip("'=").rstrip("'")
        return shown == [value] if value else bool(shown)
    return form == "create" or _has_condition(whole, *test.lower().partition("=")[::2])


def _has_condition(whole: Object, name: str, status: str) -> bool:
    """One that was observed before the latest change does not count."""
    generation = whole["metadata"].get("generation", 0)
    observed = dig(whole, "status", "observedGeneration", default=generation)
    return any(
        (each["type"].lower(), each["status"].lower()) == (name, status or "true")
        and each.get("observedGeneration", observed) >= generation
        for each in dig(whole, "status", "conditions") or ()
    )
