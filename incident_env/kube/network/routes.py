"""From an address and a port to whatever listens there: a Service's rules, policies, and the process."""

from incident_env.kube.api.kinds import ENDPOINT_SLICE, POD, SERVICE
from incident_env.kube.api.objects import NOTHING, Key, Object, key_of, labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.ends import REFUSED, TIMED_OUT, Ends, Missed, Reached
from incident_env.kube.network.policies import Flow, lets, policies_on
from incident_env.kube.state.machines import Rules
from incident_env.kube.state.runs import PodRun

SERVICE_NAME = "kubernetes.io/service-name"  # the label of a slice

Endpoint = tuple[str, int, str]  # an address, a port and a node


class Routes:
    """It holds while the cluster stands still. With no source, it is the control plane that connects."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.consulted: set[Key] = set()  # the Services, or their addresses, that an answer has depended on
        self.local = False  # whether an answer has depended on where its source is
        self._policies: dict[PodRun, list[Object]] = {}
        self._open: dict[PodRun, bool] = {}
        self._open_ways: dict[tuple[Key, int, str], Ends] = {}  # which are the same from every open pod

    def to_address(self, source: PodRun | None, address: str, port: int, protocol: str = "TCP") -> Ends:
        if source and address in source.tampering.drops:
            return [(1.0, TIMED_OUT)]
        if source and address.startswith("127."):
            self.local = True
            return [(1.0, listener(source, port))]
        machine = self.cluster.machines.get(source.node) if source else None
        if machine and (rules := machine.stale_rules):
            for key, service in rules.services.items():
                if service["spec"].get("clusterIP") == address:
                    return self._through(source, service, rules.slices[key], port, protocol)
        kind, key = self.cluster.addresses.get(address, (None, ("", "")))
        if kind is SERVICE and not (machine and machine.stale_rules):
            return self.to_service(source, key, port, protocol)
        self.consulted.add(("", address))  # A new Service may get it.
        return [(1.0, self.to_pod(source, address, port, protocol))]

    def to_service(self, source: PodRun | None, key: Key, port: int, protocol: str = "TCP") -> Ends:
        self.consulted.add(key)
        way, is_open = (key, port, protocol), source is not None and self._is_open(source)
        if is_open and way in self._open_ways:
            return self._open_ways[way]
        service = self.cluster.store.get(SERVICE, key)
        if service is None:
            return [(1.0, TIMED_OUT)]
        ends = self._through(source, service, slices_of(self.cluster, key), port, protocol)
        if is_open and not self.local and all(self._arrives_openly(end) for _, end in ends):
            self._open_ways[way] = ends
        return ends

    def to_pod(
        self, source: PodRun | None, address: str, port: int, protocol: str = "TCP"
    ) -> Reached | Missed:
        cluster = self.cluster
        kind, key = cluster.addresses.get(address, (None, ("", "")))
        if kind is not POD:
            return TIMED_OUT
        target = cluster.runs[key]
        if not cluster.machines[target.node].up or (
            source and self._is_cut_off(source, target, port, protocol)
        ):
            return TIMED_OUT
        return listener(target, port)

    def from_outside(self, key: Key) -> Ends:
        """Users come to a Service's first port, if it has an address for them."""
        self.consulted.add(key)
        service = self.cluster.store.get(SERVICE, key)
        if not service or service["spec"]["type"] not in ("LoadBalancer", "NodePort"):
            return [(1.0, TIMED_OUT)]
        ends: Ends = []
        for share, end in self.to_service(None, key, service["spec"]["ports"][0]["port"]):
            if isinstance(end, Reached) and end.container.process:
                flow = Flow(None, end.run, end.container.process.ports[0], "TCP")
                end = end if lets(self.cluster, self._policies_on(end.run), "Ingress", flow) else TIMED_OUT
            ends.append((share, end))
        return ends

    def _is_cut_off(self, source: PodRun, target: PodRun, port: int, protocol: str) -> bool:
        cluster = self.cluster
        if source is target or (self._is_open(source) and self._is_open(target)):
            return False
        here, there = cluster.machines[source.node], cluster.machines[target.node]
        outward = source.tampering.drops + here.tampering.drops
        inward = target.tampering.drops + there.tampering.drops
        if outward or inward:
            self.local = True
            if {target.address, there.address} & {*outward} or {source.address, here.address} & {*inward}:
                return True
        leaving, entering = self._policies_on(source), self._policies_on(target)
        if not (leaving or entering):
            return False
        flow = Flow(source, target, port, protocol)
        return not (lets(cluster, leaving, "Egress", flow) and lets(cluster, entering, "Ingress", flow))

    def _is_open(self, run: PodRun) -> bool:
        """Whether no policy, firewall rule or odd proxy bears on its connections."""
        if run not in self._open:
            machine = self.cluster.machines[run.node]
            is_odd = run.tampering.drops or machine.tampering.drops or machine.sticky
            self._open[run] = not (is_odd or self._policies_on(run))
        return self._open[run]

    def _arrives_openly(self, end: Reached | Missed) -> bool:
        return isinstance(end, Reached) and self._is_open(end.run)

    def _policies_on(self, run: PodRun) -> list[Object]:
        if run not in self._policies:
            self._policies[run] = policies_on(self.cluster, run)
        return self._policies[run]

    def _through(
        self, source: PodRun | None, service: Object, slices: list[Object], port: int, protocol: str
    ) -> Ends:
        """A port that the Service lacks has no rule, and one with no endpoints has a rule that refuses."""
        spec = service["spec"]
        own = [
            each for each in spec.get("ports", ()) if each["port"] == port and each["protocol"] == protocol
        ]
        if not own:
            return [(1.0, TIMED_OUT)]
        endpoints = endpoints_in(slices, own[0].get("name", ""))
        if not endpoints:
            return [(1.0, REFUSED)]
        if source and spec.get("internalTrafficPolicy") == "Local":
            self.local = True
            endpoints = [each for each in endpoints if each[2] == source.node]
            if not endpoints:
                return [(1.0, TIMED_OUT)]
        if source and spec.get("sessionAffinity") == "ClientIP":
            self.local = True
            endpoints = [endpoints[sum(source.address.encode()) % len(endpoints)]]
        elif source and self.cluster.machines[source.node].sticky:
            endpoints = [min(endpoints)]
        share = 1 / len(endpoints)
        return [(share, self.to_pod(source, address, number, protocol)) for address, number, _ in endpoints]


def listener(run: PodRun, port: int) -> Reached | Missed:
    for container in run.containers:
        if container.listening and container.process and port in container.process.ports:
            return Reached(run, container)
    return REFUSED


def slices_of(cluster: Cluster, service: Key) -> list[Object]:
    names = cluster.notes.get((ENDPOINT_SLICE, service), ())
    return [each for name in names if (each := cluster.store.get(ENDPOINT_SLICE, (service[0], name)))]


def index_slice(cluster: Cluster, old: Object | None, new: Object | None) -> None:
    """Keep track of which slices belong to which Service."""
    for whole in filter(None, (old, new)):
        namespace, name = key_of(whole)
        place = ENDPOINT_SLICE, (namespace, labels_of(whole).get(SERVICE_NAME, ""))
        others = tuple(each for each in cluster.notes.get(place, ()) if each != name)
        cluster.notes[place] = tuple(sorted((*others, name))) if whole is new else others


def ready_in(whole: Object) -> list[Object]:
    """Of a slice's endpoints."""
    endpoints = whole.get("endpoints") or ()
    return [each for each in endpoints if each.get("conditions", NOTHING).get("ready", True)]


def routes_alike(one: Object, other: Object) -> bool:
    """Whether two forms of a slice send every connection the same way."""
    first, second = ((labels_of(each), each.get("ports"), ready_in(each)) for each in (one, other))
    return first == second


def endpoints_in(slices: list[Object], port_name: str) -> list[Endpoint]:
    """The ready ones. A proxy follows only the slices of its own family of addresses."""
    return [
        (endpoint["addresses"][0], port["port"], endpoint.get("nodeName", ""))
        for each in slices
        if each["addressType"] == "IPv4"
        for port in each.get("ports") or ()
        if port.get("name", "") == port_name and "port" in port
        for endpoint in ready_in(each)
    ]


def present_rules(cluster: Cluster) -> Rules:
    """The nodes whose proxies stop at one time share them, until `forget_rules`."""
    if Rules not in cluster.notes:
        services = {key_of(each): each for each in cluster.store.every(SERVICE)}
        cluster.notes[Rules] = Rules(services, {key: slices_of(cluster, key) for key in services})
    rules: Rules = cluster.notes[Rules]
    return rules


def forget_rules(cluster: Cluster) -> None:
    """A Service or a slice has changed."""
    cluster.notes.pop(Rules, None)
