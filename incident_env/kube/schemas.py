"""The shape of what clients write. Only fields that something here reads are checked; others are kept."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from incident_env.kube.api.quantities import amount
from incident_env.kube.api.selectors import KEY, VALUE
from incident_env.kube.api.status import Invalid, quoted
from incident_env.kube.cluster import Object


def _quantity(value: Any) -> Any:
    amount(value)
    return value


Name = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9_.-]{0,251}[a-z0-9])?$")]
Key = Annotated[str, Field(pattern=f"^{KEY}$")]
Labels = dict[Key, Annotated[str, Field(pattern=f"^{VALUE}$")]]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Port = Annotated[int, Field(ge=1, le=65535)]
Quantity = Annotated[Any, AfterValidator(_quantity)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel, defer_build=True)


class _Marks(_Part):
    labels: Labels = {}
    annotations: dict[Key, str] = {}


class _Named(_Part):
    name: Name


class _Metadata(_Marks, _Named):
    namespace: str = ""


class Anything(_Part):
    metadata: _Metadata


class ConfigMap(Anything):
    data: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,253}$")], str] = {}


class _NodeSpec(_Part):
    unschedulable: bool = False


class Node(Anything):
    spec: _NodeSpec


class _ServicePort(_Part):
    name: str = ""
    port: Port
    target_port: int | str = 0
    node_port: Count = 0
    protocol: Literal["TCP", "UDP"] = "TCP"


class _ServiceSpec(_Part):
    type: Literal["ClusterIP", "NodePort", "LoadBalancer"] = "ClusterIP"
    selector: Labels = {}
    ports: list[_ServicePort]


class Service(Anything):
    spec: _ServiceSpec


class _Socket(_Part):
    port: Port | Name
    path: str = ""
    scheme: Literal["HTTP", "HTTPS"] = "HTTP"


class _Command(_Part):
    command: list[str]


class _Probe(_Part):
    http_get: _Socket | None = None
    tcp_socket: _Socket | None = None
    grpc: _Socket | None = None
    exec: _Command | None = None
    initial_delay_seconds: Count = 0
    timeout_seconds: Count = 1
    period_seconds: Count = 10
    success_threshold: Count = 1
    failure_threshold: Count = 3


class _Variable(_Part):
    name: Annotated[str, Field(pattern=r"^[ -<>-~]+$")]
    value: str = ""


class _Source(_Part):
    config_map_ref: _Named


class _ContainerPort(_Part):
    container_port: Port


class _Resources(_Part):
    limits: dict[str, Quantity] = {}
    requests: dict[str, Quantity] = {}


class _Container(_Named):
    image: Annotated[str, Field(pattern=r"^[!-~]{1,255}$")]
    command: list[str] = []
    args: list[str] = []
    ports: list[_ContainerPort] = []
    env: list[_Variable] = []
    env_from: list[_Source] = []
    resources: _Resources | None = None
    liveness_probe: _Probe | None = None
    readiness_probe: _Probe | None = None
    startup_probe: _Probe | None = None


class _PodSpec(_Part):
    containers: list[_Container]


class _Template(_Part):
    metadata: _Marks
    spec: _PodSpec


class _Selector(_Part):
    match_labels: Annotated[Labels, Field(min_length=1)]


class _Surge(_Part):
    max_surge: int | str = 0
    max_unavailable: int | str = 0


class _Strategy(_Part):
    type: Literal["RollingUpdate", "Recreate"] = "RollingUpdate"
    rolling_update: _Surge | None = None


class _ScaleSpec(_Part):
    replicas: Count = 0


class Scale(_Part):
    spec: _ScaleSpec


class _DeploymentSpec(_ScaleSpec):
    selector: _Selector
    template: _Template
    strategy: _Strategy | None = None


class Deployment(Anything):
    spec: _DeploymentSpec


class _Target(_Part):
    type: Literal["Utilization"]
    average_utilization: Annotated[Count, Field(ge=1)]


class _Usage(_Part):
    name: Literal["cpu", "memory"]
    target: _Target


class _Metric(_Part):
    type: Literal["Resource"]
    resource: _Usage


class _Workload(_Named):
    kind: Literal["Deployment"]


class _AutoscalerSpec(_Part):
    scale_target_ref: _Workload
    min_replicas: Annotated[Count, Field(ge=1)] = 1
    max_replicas: Annotated[Count, Field(ge=1)]
    metrics: list[_Metric] = []


class Autoscaler(Anything):
    spec: _AutoscalerSpec


def check(schema: type[BaseModel], written: Object, kind: str, name: str) -> None:
    try:
        schema.model_validate(written)
    except ValidationError as error:
        problem = error.errors()[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        why = problem["msg"].removeprefix("Value error, ")
        invalid = f"Invalid value: {quoted(problem['input'])[:200]}: {why}"
        complaint = "Required value" if problem["type"] == "missing" else invalid
        raise Invalid(field[1:], complaint).of(kind, name) from None
