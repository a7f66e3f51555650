"""How a site names and packages things. None of it touches the physics."""

from typing import Annotated, Literal

from pydantic import Field

from incident_env.catalog.fields import Label, Name, Part, Positive

VARIABLE_PATTERN = r"^[A-Za-z_][A-Za-z0-9_.-]{0,120}$"

Namespace = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$")]
LabelKey = Annotated[str, Field(pattern=r"^([a-z0-9.-]{1,100}/)?[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$")]
MetricLabel = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_]{0,62}$")]
Pattern = Annotated[str, Field(pattern=r"^([a-z0-9_./-]|\{namespace\}|\{service\}){1,100}$")]
Variable = Annotated[str, Field(pattern=VARIABLE_PATTERN)]
VariablePattern = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]{0,30}\{PEER\}[A-Za-z0-9_]{0,30}$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Seconds = Annotated[int, Field(ge=1, le=3600)]
RequestShare = Annotated[float, Field(gt=0, le=1)]


class Probe(Part):
    """For liveness and readiness alike. A store's only opens its port."""

    path: Label = "/healthz"
    initial_delay_s: Annotated[int, Field(ge=0, le=3600)] = 10
    period_s: Seconds = 10
    timeout_s: Seconds = 1
    failures: Annotated[int, Field(ge=1, le=100)] = 3


class Workload(Part):
    """Where one service departs from its site's habits."""

    namespace: Namespace | None = None
    image: Pattern | None = None
    tag: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{0,60}[0-9]$")] | None = None  # as an episode begins
    port: Port | None = None
    command: list[Label] = []
    args: list[Label] = []
    cpu_request: Positive | None = None  # cores
    memory_request_mb: Positive | None = None
    probe: Probe | None = None
    addresses: dict[Name, Variable] = {}  # by peer, the variable that holds its address


class Variables(Part):
    """What a site calls its settings. `{PEER}` stands for the name of a service that is called."""

    address: VariablePattern = "{PEER}_ADDR"
    address_form: Literal["host:port", "url", "host"] = "host:port"
    timeout_ms: VariablePattern = "{PEER}_TIMEOUT_MS"
    retries: VariablePattern = "{PEER}_RETRIES"
    user: VariablePattern = "{PEER}_USER"
    password: VariablePattern = "{PEER}_PASSWORD"
    tls: VariablePattern = "{PEER}_TLS"
    pool: Variable = "DB_POOL_SIZE"
    threads: Variable = "WORKER_THREADS"
    port: Variable = "PORT"


class Conventions(Part):
    namespace: Namespace | None = None  # the topology's name
    selector: LabelKey = "app"  # the label whose value is a service's name
    image: Pattern = "{namespace}/{service}"
    port: Port = 8080
    probe: Probe = Probe()
    cpu_request: RequestShare = 0.5  # of the limit
    memory_request: RequestShare = 0.5
    job_label: MetricLabel = "job"  # the Prometheus label that tells services apart
    job: Pattern = "{service}"  # and its value
    request_counter: Annotated[str, Field(pattern=r"^([a-zA-Z]\w{0,100})?$")] = "http_requests_total"
    latency_histogram: MetricLabel = "http_request_duration_seconds"
    status_label: MetricLabel = "status"
    route_label: MetricLabel = "route"
    variables: Variables | None = None  # Left out, they are drawn for the site.
    workloads: dict[Name, Workload] = {}
