"""A name goes through the pod's resolver and CoreDNS's configuration to a Service that exists."""

import re
from functools import lru_cache
from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.kube.api.kinds import SERVICE
from incident_env.kube.api.objects import Key, Object, controller_of, labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.corefile import Answer, Corefile
from incident_env.kube.network.ends import Ends, Missed, Reached
from incident_env.kube.network.routes import Routes, ready_in, slices_of
from incident_env.kube.state.runs import UNTOUCHED, PodRun
from incident_env.kube.state.software import Role

CLUSTER_DNS, NODE_DNS = "10.96.0.10", "10.0.0.2"
ZONE = "cluster.local"
MOST_ALIASES = 4  # that one lookup follows

_NUMERIC = re.compile(r"[0-9]{1,3}(\.[0-9]{1,3}){3}")
_PUBLIC_DNS = (NODE_DNS, "8.8.8.8", "8.8.4.4", "1.1.1.1", "1.0.0.1", "9.9.9.9")


class Resolver(NamedTuple):
    """A pod's /etc/resolv.conf."""

    servers: tuple[str, ...]
    searches: tuple[str, ...]
    dots: int


def resolver_of(namespace: str, spec: Object) -> Resolver:
    usual = _usual_resolver(namespace, spec["dnsPolicy"], bool(spec.get("hostNetwork")))
    if not (own := spec.get("dnsConfig")):
        return usual
    dots = [each.get("value", "") for each in own.get("options", ()) if each.get("name") == "ndots"]
    return Resolver(
        (*usual.servers, *own.get("nameservers", ()))[:3],
        (*usual.searches, *own.get("searches", ())),
        int(dots[0][:2]) if dots and dots[0].isdecimal() else usual.dots,
    )


@lru_cache(maxsize=256)
def _usual_resolver(namespace: str, policy: str, on_host_network: bool) -> Resolver:
    if policy == "None":
        return Resolver((), (), 1)
    if policy == "Default" or (policy == "ClusterFirst" and on_host_network):
        return Resolver((NODE_DNS,), (), 1)
    return Resolver((CLUSTER_DNS,), (f"{namespace}.svc.{ZONE}", f"svc.{ZONE}", ZONE), 5)


class _Asker(NamedTuple):
    """What all of one pod's lookups have in common."""

    resolver: Resolver
    server: str
    corefile: Corefile | Missed | None
    consulted: set[Key]
    local: bool


class Network(Routes):
    """Routes by name."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._askers: dict[PodRun | None, _Asker] = {}

    def connect(self, source: PodRun | None, host: str, port: int) -> Ends:
        found = self.resolve(source, host)
        if isinstance(found, Missed):
            return [(1.0, found)]
        if len(found[1]) == 1:
            return self.to_address(source, found[1][0], port)
        each_way = [self.to_address(source, address, port) for address in found[1]]
        return [(share / len(each_way), end) for way in each_way for share, end in way]

    def resolve(self, source: PodRun | None, host: str, aliases: int = 0) -> tuple[str, list[str]] | Missed:
        """The whole name, and its addresses."""
        host = "127.0.0.1" if host == "localhost" else host.lower()
        if _NUMERIC.fullmatch(host):
            return host, [host]
        spec: Object = source.pod["spec"] if source else {"dnsPolicy": "ClusterFirst"}
        for alias in spec.get("hostAliases", ()):
            if host in alias.get("hostnames", ()):
                return host, [alias["ip"]]
        resolver, server, corefile, consulted, local = self._askers.get(source) or self._asker(source, spec)
        self.consulted |= consulted
        self.local |= local
        if isinstance(corefile, Missed):
            return Missed(Condition.CALL_NO_HOST, f"no answer from {server}:53: {corefile.reply}")
        why = "no such host"
        for name, answer in _answers(corefile, host, resolver) if aliases <= MOST_ALIASES else ():
            found = self._in_cluster(answer.in_cluster) if answer.in_cluster else [answer.address]
            if isinstance(found, str):
                return self.resolve(source, f"{found.rstrip('.')}.", aliases + 1)
            if answer.code == "NOERROR" and any(found):
                return name, found
            why = why if answer.code in ("NOERROR", "NXDOMAIN") else "server misbehaving"
        return Missed(Condition.CALL_NO_HOST, f"{why}, says {server}:53")

    def vantage(self, source: PodRun) -> object:
        """Pods that have the same one get the same answers, but for those that are `local`."""
        owner, machine = controller_of(source.pod), self.cluster.machines[source.node]
        if source.tampering is not UNTOUCHED or not owner or owner["kind"] != "ReplicaSet":
            return source
        is_odd = machine.stale_rules or machine.sticky or machine.tampering.drops
        return owner["uid"], labels_of(source.pod), source.node if is_odd else ""

    def _asker(self, source: PodRun | None, spec: Object) -> _Asker:
        resolver = resolver_of(source.key[0] if source else self.cluster.site.namespace, spec)
        server, corefile = self._server(source, resolver.servers)
        self._askers[source] = _Asker(resolver, server, corefile, self.consulted.copy(), self.local)
        return self._askers[source]

    def _server(
        self, source: PodRun | None, servers: tuple[str, ...]
    ) -> tuple[str, Corefile | Missed | None]:
        """The first that answers, with its configuration if it is the cluster's own."""
        miss = Missed(Condition.CALL_NO_HOST, "connection refused")
        for server in servers:
            if server in _PUBLIC_DNS:
                return server, None
            for _, end in self.to_address(source, server, 53, "UDP"):
                if not isinstance(end, Reached):
                    miss = end
                elif end.container.process and end.container.process.role is Role.DNS:
                    return server, end.container.process.loaded
        return (*servers, "127.0.0.1")[0], miss

    def _in_cluster(self, name: str) -> list[str] | str:
        """The addresses of a Service or of one of its pods, or else the name that it stands for."""
        labels = name.rstrip(".").split(".")
        if len(labels) not in (3, 4) or labels[-1] != "svc":
            return []
        key = labels[-2], labels[-3]
        self.consulted.add(key)
        if not (service := self.cluster.store.get(SERVICE, key)):
            return []
        spec = service["spec"]
        if spec["type"] == "ExternalName":
            return str(spec["externalName"]) if len(labels) == 3 else []
        if len(labels) == 3 and spec["clusterIP"] != "None":
            return [spec["clusterIP"]]
        return [
            endpoint["addresses"][0]
            for each in slices_of(self.cluster, key)
            for endpoint in ready_in(each)
            if len(labels) == 3 or endpoint.get("hostname") == labels[0]
        ]


@lru_cache(maxsize=4096)
def _answers(corefile: Corefile | None, host: str, resolver: Resolver) -> list[tuple[str, Answer]]:
    """To each of the names that are tried for a host. With no Corefile, the server is a public one."""
    names = _candidates(host, resolver)
    return [(name, corefile.answer(name) if corefile else Answer("NXDOMAIN")) for name in names]


def _candidates(host: str, resolver: Resolver) -> list[str]:
    if host.endswith("."):
        return [host[:-1]]
    searched = [f"{host}.{domain}" for domain in resolver.searches]
    return [host, *searched] if host.count(".") >= resolver.dots else [*searched, host]
