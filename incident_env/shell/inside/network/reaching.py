"""One connection, from wherever a command runs."""

from typing import NamedTuple

from incident_env.kube.kubelet.executing import KUBELET_PORT
from incident_env.kube.network import ingresses
from incident_env.kube.network.certificates import Certificate
from incident_env.kube.network.ends import REFUSED, TIMED_OUT, Ends, Missed, Reached
from incident_env.kube.network.names import Network
from incident_env.kube.site.controls import certificate_of, fails_handshakes
from incident_env.kube.state.machines import KUBELET
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.inside.arguments import Unsupported
from incident_env.shell.inside.context import Context, frame_of, steady

PUBLIC_ADDRESS = "203.0.113.10"  # at which users find the ingress
CONNECT_S = 130.0  # after which the kernel gives up

_API_SERVER = "default", "kubernetes"


class Attempt(NamedTuple):
    address: str  # none, if the name was not found
    end: Reached | Missed | None  # None stands for a daemon of a node.

    @property
    def is_open(self) -> bool:
        return not isinstance(self.end, Missed)

    @property
    def why(self) -> str:
        """In the C library's words."""
        return "Connection refused" if self.end == REFUSED else "Connection timed out"


def is_public(context: Context, host: str) -> bool:
    return host == PUBLIC_ADDRESS or any(host == own for own, _ in context.cluster.fronts.values())


def resolve(context: Context, host: str) -> tuple[str, list[str]] | Missed:
    """The whole name, and its addresses."""
    cluster, run = context.cluster, context.run
    if is_public(context, host):
        return host, [PUBLIC_ADDRESS]
    if run and host == run.key[1]:
        return host, [run.address]
    if not run and host in cluster.machines:
        return host, [cluster.machines[host].address]
    return Network(cluster).resolve(run, host)


def attempt(context: Context, host: str, port: int, timeout_s: float = CONNECT_S) -> Attempt:
    if isinstance(found := resolve(context, host), Missed):
        return Attempt("", found)
    address = found[1][0]
    end = _end(context, address, port)
    context.waited_s += timeout_s if end == TIMED_OUT else 0.0
    return Attempt(address, end)


def chance(context: Context) -> float:
    """From 0 to 1. It differs between the programs of one command, and is the same in a replay."""
    return steady(1000, context.cluster.now_s, CALLER.get().host.budget.calls) / 1000


def one_of(context: Context, ends: Ends) -> Reached | Missed:
    left = chance(context)
    for share, end in ends:
        if (left := left - share) < 0:
            return end
    return ends[-1][1]


def certificate_at(
    context: Context, end: Reached | Missed | None, port: int, name: str
) -> Certificate | None:
    """In a raw task only the ingress controller speaks TLS. In an assisted one every service does."""
    cluster = context.cluster
    if not (isinstance(end, Reached) and (component := end.run.component)):
        return None
    if not cluster.ingress:
        frame = frame_of(cluster, end.run)
        return certificate_of(cluster, component, expired=bool(frame and fails_handshakes(frame)))
    if component is not cluster.ingress or port != 443:
        return None
    return ingresses.certificate_for(cluster, ingresses.served_ingresses(cluster), name)


def _end(context: Context, address: str, port: int) -> Reached | Missed | None:
    cluster, network = context.cluster, Network(context.cluster)
    if any(address in each.tampering.drops for each in (context.run, context.machine) if each):
        return TIMED_OUT
    if address == PUBLIC_ADDRESS and (ingress := cluster.ingress):
        key = cluster.site.packages[ingress].namespace, ingress.name
        return one_of(context, network.from_outside(key)) if port in (80, 443) else TIMED_OUT
    if cluster.addresses.get(address, (None, None))[1] == _API_SERVER:
        raise Unsupported("calling the API server directly", "kubectl")
    machine = next((each for each in cluster.machines.values() if each.address == address), None)
    if machine := machine or (context.machine if address.startswith("127.") and not context.run else None):
        listens = port == 22 or (port == KUBELET_PORT and machine.runs(KUBELET))
        return TIMED_OUT if not machine.up else None if listens else REFUSED
    return one_of(context, network.to_address(context.run, address, port))
