"""The monitoring back ends. The shell, the server and `eval --command` all find them here."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from incident_env.backends.web import Request, Response

if TYPE_CHECKING:
    from incident_env.kube.visit import Visit

NAMESPACE = "monitoring"


class Api(Protocol):
    """What the `api.py` of each back end's folder has."""

    def answer(self, visit: "Visit", request: Request) -> Response: ...

    def is_discovery(self, request: Request) -> bool:
        """Whether a request shows no data, and so costs no step."""

    def refusal(self, status: int, message: str) -> Response:
        """An error that is not the back end's own, in the form that its clients print."""


class Backend(NamedTuple):
    name: str  # of its folder, of its Service, and of the first part of its paths on the server
    port: int
    node_port: int = 0

    @property
    def service(self) -> tuple[str, str]:
        return NAMESPACE, self.name

    @property
    def variable(self) -> str:
        """The environment variable that holds its address."""
        return f"{self.name.upper()}_URL"

    @property
    def url(self) -> str:
        """As the simulated shell knows it."""
        return f"http://{self.name}.{NAMESPACE}:{self.port}"

    @property
    def api(self) -> Api:
        """It is imported when first used, since most episodes have no cluster."""
        return cast(Api, import_module(f"{__package__}.{self.name}.api"))

    def is_up(self, visit: "Visit") -> bool:
        """Whether its Service leads to a pod that listens."""
        from incident_env.kube.network.ends import first_miss
        from incident_env.kube.network.routes import Routes

        return not first_miss(Routes(visit.cluster).to_service(None, self.service, self.port))

    def answer(self, visit: "Visit", request: Request) -> Response:
        """While its pods are down, this is the answer of a proxy in front of it."""
        if not self.is_up(visit):
            return self.api.refusal(503, f'no endpoints available for service "{self.name}"')
        return self.api.answer(visit, request)

    def is_discovery(self, request: Request) -> bool:
        return self.api.is_discovery(request)


PROMETHEUS = Backend("prometheus", 9090, 31090)
BACKENDS = {
    each.name: each
    for each in (PROMETHEUS, Backend("loki", 3100), Backend("jaeger", 16686), Backend("alertmanager", 9093))
}
