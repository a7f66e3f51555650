"""Pod templates: the one that a site gives a service, and what the API fills into a client's."""

from collections.abc import Sequence

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.patches import merged
from incident_env.kube.api.quantities import MIB, amount, canonical, cpu_text, memory_text
from incident_env.kube.api.status import Forbidden, Invalid, quoted
from incident_env.kube.cluster import Cluster, Object
from incident_env.kube.settings import map_name
from incident_env.world.names import version
from incident_env.world.system import Component

HASH_LABEL = "pod-template-hash"
RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
PROBES = ("livenessProbe", "readinessProbe", "startupProbe")

_HANDLERS = ("httpGet", "tcpSocket", "exec", "grpc")
_POD = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_CONTAINER = {
    "imagePullPolicy": "IfNotPresent",
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
}
_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}


def container_of(template: Object) -> Object:
    container: Object = template["spec"]["containers"][0]
    return container


def with_container(template: Object, fields: Object) -> Object:
    return template | {"spec": template["spec"] | {"containers": [merged(container_of(template), fields)]}}


def with_annotation(template: Object, key: str, value: str) -> Object:
    return template | {"metadata": merged(template["metadata"], {"annotations": {key: value}})}


def size_of(template: Object, bound: str) -> tuple[float, float]:
    """Its `limits` or its `requests`, in cores and MB."""
    quantities = container_of(template)["resources"][bound]
    return round(amount(quantities["cpu"]), 6), amount(quantities["memory"]) / MIB


def image_of(cluster: Cluster, component: Component, revision: float) -> str:
    return f"{cluster.site.packages[component].image}:{version(cluster.scene, component, int(revision))}"


def config_source(cluster: Cluster, component: Component, config: float) -> Object:
    return {"envFrom": [{"configMapRef": {"name": map_name(cluster, component, int(config))}}]}


def limits(spec: Sequence[float]) -> Object:
    return {"cpu": cpu_text(spec[Spec.CPU_CORES]), "memory": memory_text(spec[Spec.MEMORY_MB])}


def site_template(cluster: Cluster, component: Component, spec: Sequence[float]) -> Object:
    conventions, package = cluster.site.conventions, cluster.site.packages[component]
    habit, port = package.probe, package.port
    http = {"httpGet": {"path": habit.path, "port": port, "scheme": "HTTP"}}
    probe: Object = {
        **(http if package.speaks_http else {"tcpSocket": {"port": port}}),
        **({"initialDelaySeconds": habit.initial_delay_s} if habit.initial_delay_s else {}),
        "timeoutSeconds": habit.timeout_s,
        "periodSeconds": habit.period_s,
        "successThreshold": 1,
        "failureThreshold": habit.failures,
    }
    requests = {"cpu": cpu_text(package.cpu_request), "memory": memory_text(package.memory_request_mb)}
    container = {
        "name": component.name,
        "image": image_of(cluster, component, spec[Spec.REVISION]),
        **({"command": package.command} if package.command else {}),
        **({"args": package.args} if package.args else {}),
        "ports": [{"containerPort": port, "protocol": "TCP"}],
        **config_source(cluster, component, spec[Spec.CONFIG]),
        "resources": {"limits": limits(spec), "requests": requests},
        "livenessProbe": probe,
        "readinessProbe": probe,
        **_CONTAINER,
    }
    return {
        "metadata": {"labels": {conventions.selector: component.name}},
        "spec": {"containers": [container], **_POD},
    }


def defaulted(template: Object, usual_limits: Object) -> Object:
    """A client's template as the API keeps it. Limits that it leaves out are the service's usual ones."""
    if len(template["spec"]["containers"]) != 1:
        raise Forbidden("a pod in this namespace runs exactly one container")
    container: Object = _CONTAINER | container_of(template)
    container["resources"] = _resources(container.get("resources", {}), usual_limits)
    container |= {name: _probe(name, container[name]) for name in PROBES if name in container}
    if "ports" in container:
        container["ports"] = [{"protocol": "TCP"} | port for port in container["ports"]]
    metadata = merged(template["metadata"], {"labels": {HASH_LABEL: None}})
    marks = {key: metadata[key] for key in ("labels", "annotations") if metadata.get(key)}
    return {"metadata": marks, "spec": _POD | template["spec"] | {"containers": [container]}}


def _resources(stated: Object, usual_limits: Object) -> Object:
    most = {name: canonical(name, each) for name, each in (usual_limits | stated.get("limits", {})).items()}
    least = {name: canonical(name, each) for name, each in (most | stated.get("requests", {})).items()}
    for name, limit in most.items():
        if not 0 < amount(least[name]) <= amount(limit):
            bound = f"less than or equal to {name} limit of {limit}" if amount(least[name]) else "above 0"
            field = "spec.template.spec.containers[0].resources.requests"
            raise Invalid(field, f"Invalid value: {quoted(least[name])}: must be {bound}")
    return {"limits": most, "requests": least}


def _probe(name: str, probe: Object) -> Object:
    field = f"spec.template.spec.containers[0].{name}"
    handlers = [each for each in _HANDLERS if each in probe]
    if not handlers:
        raise Invalid(field, "Required value: must specify a handler type")
    if len(handlers) > 1:
        raise Invalid(f"{field}.{handlers[1]}", "Forbidden: may not specify more than 1 handler type")
    http = {"httpGet": {"path": "/", "scheme": "HTTP"} | probe["httpGet"]} if "httpGet" in probe else {}
    return _PROBE | {key: value for key, value in probe.items() if value != 0} | http
