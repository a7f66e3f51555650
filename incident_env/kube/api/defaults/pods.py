"""The defaults that a pod gets and a template does not."""

from collections.abc import Mapping

from incident_env.kube.api.defaults.structs import filled
from incident_env.kube.api.objects import Object, labels_of

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def running_alone(pod: Object, *, is_new: bool) -> Object:
    spec = filled(pod["spec"], enableServiceLinks=True)
    for field in ("containers", "initContainers"):
        if field in spec:
            containers = [_container(container, spec.get("hostNetwork", False)) for container in spec[field]]
            spec = spec if containers == spec[field] else spec | {field: containers}
    if is_new and ("affinity" in spec or "topologySpreadConstraints" in spec):
        spec = spec if (narrowed := _with_label_keys(spec, labels_of(pod))) == spec else narrowed
    return pod if spec is pod["spec"] else pod | {"spec": spec}


def _container(container: Object, on_host_network: bool) -> Object:
    resources = container.get("resources", {})
    limits, requests = resources.get("limits", {}), resources.get("requests", {})
    if not limits.keys() <= requests.keys():
        container = container | {"resources": resources | {"requests": limits | requests}}
    if on_host_network and "ports" in container:
        container = container | {
            "ports": [
                filled(port, hostPort=port["containerPort"]) if port["containerPort"] else port
                for port in container["ports"]
            ]
        }
    return container


def _with_label_keys(spec: Object, labels: Mapping[str, str]) -> Object:
    """Writes the pod's values for `matchLabelKeys` and `mismatchLabelKeys` into their selectors."""
    spec = dict(spec)
    if "topologySpreadConstraints" in spec:
        spec["topologySpreadConstraints"] = [
            _narrowed(each, labels) for each in spec["topologySpreadConstraints"]
        ]
    for side in spec.get("affinity", {}).keys() & {"podAffinity", "podAntiAffinity"}:
        terms = dict(spec["affinity"][side])
        if _REQUIRED in terms:
            terms[_REQUIRED] = [_narrowed(term, labels) for term in terms[_REQUIRED]]
        if _PREFERRED in terms:
            terms[_PREFERRED] = [
                each | {"podAffinityTerm": _narrowed(each["podAffinityTerm"], labels)}
                for each in terms[_PREFERRED]
            ]
        spec["affinity"] = spec["affinity"] | {side: terms}
    return spec


def _narrowed(term: Object, labels: Mapping[str, str]) -> Object:
    if "labelSelector" not in term:
        return term
    written = term["labelSelector"].get("matchExpressions", [])
    expressions = [
        {"key": key, "operator": operator, "values": [labels[key]]}
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in term.get(field, ())
        if key in labels
    ]
    if added := [expression for expression in expressions if expression not in written]:
        return term | {"labelSelector": term["labelSelector"] | {"matchExpressions": written + added}}
    return term
