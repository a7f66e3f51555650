"""`kubectl set`: the image, environment and resources of a deployment's container."""

from collections.abc import Callable, Iterator

from incident_env.kube import writing
from incident_env.kube.api.quantities import MALFORMED, amount
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.templates import container_of
from incident_env.shell.kubectl.formats import report
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.targets import Target, split_pairs, targets


def _containers(run: Invocation, words: list[str]) -> Iterator[tuple[Target, Object]]:
    for target in targets(run, words):
        if target.kind not in (DEPLOYMENTS, PODS):
            raise Failure(f"the object is not a pod or does not have a pod template: {target}")
        whole = target.kind.object(run.visit, target.item)
        container = container_of(whole["spec"].get("template", whole))
        if run.text("containers", "*") not in ("*", container["name"]):
            raise Failure(f"unable to find container named {run.text('containers')}")
        yield target, container


def _set(run: Invocation, words: list[str], what: str, deed: str, change: Callable[[Object], Object]) -> None:
    """Like the real one, it says nothing if nothing changes."""
    for (kind, item), container in _containers(run, words):
        template = {"spec": {"containers": [{"name": container["name"]} | change(container)]}}
        before = kind.object(run.visit, item)
        with run.going_on(f"failed to patch {what} update to pod template{':' * (what != 'resources')} "):
            after = writing.patch(
                run.visit, kind, *item[:2], template if kind is PODS else {"spec": {"template": template}}
            )
            if after["spec"] != before["spec"]:
                report(run, kind, after, deed)


def set_image(run: Invocation) -> None:
    words, images = split_pairs(run.words)
    if not images:
        raise Failure("at least one image update is required")

    def change(container: Object) -> Object:
        if unknown := [name for name in images if name not in ("*", container["name"])]:
            raise Failure(f"unable to find container named {quoted(unknown[0])}")
        return {"image": [*images.values()][-1]}

    _set(run, words, "image", "image updated", change)


def set_env(run: Invocation) -> None:
    words, values = split_pairs(run.words + run.every("env"))
    if run.on("list"):
        for (kind, item), container in _containers(run, words):
            run.say(f"# {kind.name} {item.name}, container {container['name']}")
            run.write(
                "".join(f"{each['name']}={each.get('value', '')}\n" for each in container.get("env", ()))
            )
        return
    if not values:
        raise Failure("at least one environment variable must be provided")
    variables = [
        {"name": name} | ({"$patch": "delete"} if value is None else {"value": value})
        for name, value in values.items()
    ]
    _set(run, words, "env", "env updated", lambda _: {"env": variables})


def set_resources(run: Invocation) -> None:
    resources = {bound: _quantities(run.text(bound)) for bound in ("limits", "requests") if run.text(bound)}
    if not resources:
        raise Failure("you must specify an update to requests or limits (in the form of --requests/--limits)")
    _set(run, run.words, "resources", "resource requirements updated", lambda _: {"resources": resources})


def _quantities(text: str) -> dict[str, str]:
    quantities = {}
    for statement in text.split(","):
        name, equals, quantities[name] = statement.partition("=")
        if not equals:
            raise Failure(f"invalid argument syntax {statement}, expected <resource>=<value>")
        try:
            amount(quantities[name])
        except ValueError:
            raise Failure(MALFORMED) from None
    return quantities
