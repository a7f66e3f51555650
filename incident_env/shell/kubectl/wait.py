"""`kubectl wait`."""

from incident_env.kube import reading
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Object
from incident_env.kube.visit import Visit
from incident_env.kube.watching import after_waiting
from incident_env.shell.kubectl import jsonpath
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Target, targets

WAIT_FLAGS = "selector/l= field-selector= all all-namespaces/A filename/f= for= timeout="


def wait(run: Invocation) -> None:
    """Whatever its timeout, it takes no time or one `wait`."""
    if not (condition := run.text("for")).startswith(("condition=", "jsonpath=", "delete")):
        raise Failure(f"unrecognized condition: {quoted(condition)}")
    if not (found := targets(run, run.words)) and not run.status and condition != "delete":
        raise Failure("no matching resources found")
    met = all(_holds(run.visit, target, condition) for target in found)
    visit = run.visit if met else after_waiting(run.visit)
    for target in found:
        with run.going_on():
            if not _holds(visit, target, condition):
                raise Failure(
                    f"timed out waiting for the condition on {target.kind.plural}/{target.item.name}"
                )
            run.say(f"{target} condition met")


def _holds(visit: Visit, target: Target, condition: str) -> bool:
    if not (item := reading.find(visit, target.kind, *target.item[:2])):
        return condition == "delete"
    whole: Object = target.kind.object(visit, item)
    form, _, test = condition.partition("=")
    if form == "jsonpath":
        expression, _, value = test.rpartition("}")
        shown = jsonpath.Reader().render(expression.strip("'") + "}", whole)
        return shown == value.lstrip("'=") if "=" in value else bool(shown)
    name, _, status = test.lower().partition("=")
    conditions = whole.get("status", {}).get("conditions", ())
    return any(
        (each["type"].lower(), each["status"].lower()) == (name, status or "true") for each in conditions
    )
