"""A name goes through the pod's resolver and CoreDNS's configuration to a Service that exists."""

import re
from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.kube.api.kinds import SERVICE
from incident_env.kube.api.objects import NOTHING, Object, controller_of, labels_of
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.corefile import Answer, Corefile
from incident_env.kube.network.ends import Ends, Missed, Reached
from incident_env.kube.network.routes import Routes, slices_of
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
    policy, own = spec["dnsPolicy"], spec.get("dnsConfig", NOTHING)
    if policy == "None":
        usual = Resolver((), (), 1)
    elif policy == "Default" or (policy == "ClusterFirst" and spec.get("hostNetwork")):
        usual = Resolver((NODE_DNS,), (), 1)
    else:
        usual = Resolver((CLUSTER_DNS,), (f"{namespace}.svc.{ZONE}", f"svc.{ZONE}", ZONE), 5)
    dots = [each.get("value", "") for each in own.get("options", ()) if each.get("name") == "ndots"]
    return Resolver(
        (*usual.servers, *own.get("nameservers", ()))[:3],
        (*usual.searches, *own.get("searches", ())),
        int(dots[0][:2]) if dots and dots[0].isdecimal() else usual.dots,
    )


class Network(Routes):
    """Routes by name. Pods that are alike get the same answers, which are worked out once."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._known: dict[object, Ends] = {}
        self._uneven = any(
            each.stale_rules or each.sticky or each.tampering.drops for each in cluster.machines.values()
        )

    def forget(self) -> None:
        """So that `consulted` has the Services of the questions from now on, and no others."""
        self.consulted, self._known = set(), {}

    def connect(self, source: PodRun | None, host: str, port: int) -> Ends:
        question = self._vantage(source), host, port
        if question in self._known:
            return self._known[question]
        self.local = False
        found = self.resolve(source, host)
        if isinstance(found, Missed):
            ends: Ends = [(1.0, found)]
        else:
            each_way = [self.to_address(source, address, port) for address in found[1]]
            ends = [(share / len(each_way), end) for way in each_way for share, end in way]
        if not self.local:
            self._known[question] = ends
        return ends

    def resolve(self, source: PodRun | None, host: str, aliases: int = 0) -> tuple[str, list[str]] | Missed:
        """The whole name, and its addresses."""
        host = "127.0.0.1" if host == "localhost" else host.lower()
        if _NUMERIC.fullmatch(host):
            return host, [host]
        spec: Object = source.pod["spec"] if source else {"dnsPolicy": "ClusterFirst"}
        for alias in spec.get("hostAliases", ()):
            if host in alias.get("hostnames", ()):
                return host, [alias["ip"]]
        resolver = resolver_of(source.key[0] if source else self.cluster.site.namespace, spec)
        server, corefile = self._server(source, resolver.servers)
        if isinstance(corefile, Missed):
            return Missed(Condition.CALL_NO_HOST, f"no answer from {server}:53: {corefile.reply}")
        why = "no such host"
        for name in _candidates(host, resolver) if aliases <= MOST_ALIASES else ():
            answer = corefile.answer(name) if corefile else Answer("NXDOMAIN")
            found = self._in_cluster(answer.in_cluster) if answer.in_cluster else [answer.address]
            if isinstance(found, str):
                return self.resolve(source, f"{found.rstrip('.')}.", aliases + 1)
            if answer.code == "NOERROR" and any(found):
                return name, found
            why = why if answer.code in ("NOERROR", "NXDOMAIN") else "server misbehaving"
        return Missed(Condition.CALL_NO_HOST, f"{why}, says {server}:53")

    def _vantage(self, source: PodRun | None) -> object:
        if source is None or source.tampering is not UNTOUCHED:
            return source
        owner = controller_of(source.pod)
        alike = owner and owner["kind"] == "ReplicaSet" and (owner["uid"], id(labels_of(source.pod)))
        return (alike, self._uneven and source.node) if alike else source

    def _server(
        self, source: PodRun | None, servers: tuple[str, ...]
    ) -> tuple[str, Corefile | Missed | None]:
        """The first that answers, with its configuration if it is the cluster's own."""
        miss = Missed(Condition.CALL_NO_HOST, "connection refused")
        for server in servers:
            if server in _PUBLIC_DNS:
                return server, None
            question = self._vantage(source), server
            ends = self._known.get(question) or self.to_address(source, server, 53, "UDP")
            if not self.local:
                self._known[question] = ends
            for _, end in ends:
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
            for endpoint in each.get("endpoints") or ()
            if endpoint.get("conditions", NOTHING).get("ready", True)
            if len(labels) == 3 or endpoint.get("hostname") == labels[0]
        ]


def _candidates(host: str, resolver: Resolver) -> list[str]:
    if host.endswith("."):
        return [host[:-1]]
    searched = [f"{host}.{domain}" for domain in resolver.searches]
    return [host, *searched] if host.count(".") >= resolver.dots else [*searched, host]
