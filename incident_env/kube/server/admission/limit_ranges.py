"""A namespace's limit ranges give containers their default sizes, and bound those of pods and claims."""

from collections.abc import Iterator, Mapping

from incident_env.kube.api.kinds import CLAIM, LIMIT_RANGE, Kind
from incident_env.kube.api.objects import NOTHING, Object, annotations_of, namespace_of, with_metadata
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import Cluster
from incident_env.kube.server.admission.quotas import quantity_text
from incident_env.kube.state.needs import all_containers, needs_of, stated


def _limits(cluster: Cluster, whole: Object, sort: str) -> list[Object]:
    ranges = cluster.store.within(LIMIT_RANGE, namespace_of(whole))
    return [limit for each in ranges for limit in each["spec"].get("limits", ()) if limit["type"] == sort]


def with_default_sizes(cluster: Cluster, pod: Object) -> Object:
    """The same object, if it needs none."""
    limits, spec, said = _limits(cluster, pod, "Container"), dict(pod["spec"]), []
    for field, sort in (("containers", "container"), ("initContainers", "init container")):
        for index, container in enumerate(spec.get(field, ()) if limits else ()):
            for bound, source in (("requests", "defaultRequest"), ("limits", "default")):
                usual = {
                    name: size
                    for each in reversed(limits)
                    for name, size in each.get(source, NOTHING).items()
                }
                if missing := sorted(usual.keys() - stated(container, bound).keys()):
                    sizes = {bound: usual | dict(stated(container, bound))}
                    container = container | {"resources": container.get("resources", {}) | sizes}
                    spec[field] = [*spec[field][:index], container, *spec[field][index + 1 :]]
                    said.append(f"{', '.join(missing)} {bound[:-1]} for {sort} {container['name']}")
    if not said:
        return pod
    note = {"kubernetes.io/limit-ranger": f"LimitRanger plugin set: {'; '.join(said)}"}
    return with_metadata(pod | {"spec": spec}, annotations={**annotations_of(pod), **note})


def check_sizes(cluster: Cluster, kind: Kind, whole: Object) -> None:
    complaints = list(dict.fromkeys(_complaints(cluster, kind, whole)))
    if complaints:
        raise Forbidden(complaints[0] if len(complaints) == 1 else f"[{', '.join(complaints)}]")


def _complaints(cluster: Cluster, kind: Kind, whole: Object) -> Iterator[str]:
    spec = whole["spec"]
    if kind is CLAIM:
        for limit in _limits(cluster, whole, "PersistentVolumeClaim"):
            asked = spec["resources"]["requests"]
            yield from (
                each.replace("limit is", "request is") for each in _out_of_bounds(limit, asked, asked)
            )
        return
    for limit in _limits(cluster, whole, "Container"):
        for container in all_containers(spec):
            yield from _out_of_bounds(limit, stated(container, "requests"), stated(container, "limits"))
    for limit in _limits(cluster, whole, "Pod"):
        requests, limits = (
            {name: quantity_text(name, size) for name, size in each.items()} for each in needs_of(spec)[:2]
        )
        yield from _out_of_bounds(limit, requests, limits)


def _out_of_bounds(bounds: Object, requests: Mapping[str, str], limits: Mapping[str, str]) -> Iterator[str]:
    sort = bounds["type"]
    for name, least in bounds.get("min", NOTHING).items():
        said = f"minimum {name} usage per {sort} is {least}"
        if name not in requests:
            yield f"{said}.  No request is specified"
        elif amount(requests[name]) < amount(least):
            yield f"{said}, but request is {requests[name]}"
    for name, most in bounds.get("max", NOTHING).items():
        said = f"maximum {name} usage per {sort} is {most}"
        if name not in limits:
            yield f"{said}.  No limit is specified"
        elif amount(limits[name]) > amount(most):
            yield f"{said}, but limit is {limits[name]}"
    for name, most in bounds.get("maxLimitRequestRatio", NOTHING).items():
        said = f"{name} max limit to request ratio per {sort} is {most}"
        request, limit = amount(requests.get(name, 0)), amount(limits.get(name, 0))
        if not (request and limit):
            lacking = "limit" if request else "request"
            yield f"{said}, but no {lacking} is specified or {lacking} is 0"
        elif limit / request > amount(most):
            yield f"{said}, but provided ratio is {limit / request:f}"
