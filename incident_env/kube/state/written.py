"""What a cluster knows of the objects that its topology holds as their owner wrote them."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import NOTHING, Object
from incident_env.kube.state.software import Image
from incident_env.world.system import Component


class OwnService(NamedTuple):
    kind: Kind
    workload: Object
    container: Object  # the one that holds its program
    service: Object  # the Service by which it is usually reached
    port: int  # of that Service
    ports: tuple[int, ...]  # on which its program listens, beginning with the one behind that port

    @property
    def template(self) -> Object:
        template: Object = self.workload["spec"]["template"]
        return template


class Entrance(NamedTuple):
    """The rule of an Ingress that leads to an entry point."""

    ingress: str
    host: str
    path: str
    tls_secret: str  # With none, users come by HTTP.


class Written(NamedTuple):
    """A user's programs are unknown, so what is written is taken to work until it is changed."""

    services: Mapping[Component, OwnService] = {}
    objects: tuple[tuple[Kind, Object], ...] = ()  # all but those services' workloads, with the stand-ins
    entrances: Mapping[Component, Entrance] = {}
    node_labels: Mapping[str, str] = {}
    companions: Mapping[str, Image] = {}  # what each init container and sidecar does, by `program_of`
    probes: frozenset[str] = frozenset()  # that pass while their container listens, by `check_of`

    def companion(self, container: Object) -> Image | None:
        return self.companions.get(program_of(container)) if self.companions else None

    def vouches_for(self, container: Object, probe: Object) -> bool:
        return bool(self.probes) and check_of(container, probe) in self.probes

    def label_of(self, component: Component) -> tuple[str, str] | None:
        """One that finds a service's pods, and for choice one by which its Service does."""
        if not (own := self.services.get(component)):
            return None
        selector: dict[str, str] = own.service["spec"]["selector"]

        def others_with(label: tuple[str, str]) -> int:
            return sum(
                label in each.template["metadata"]["labels"].items() for each in self.services.values()
            )

        return min(selector.items(), key=lambda label: (others_with(label), label[1] != component.name))

    def is_in(self, component: Component, pod: Object, container: Object) -> bool:
        """Whether a container has the name and the labels that were written for a service."""
        own, labels = self.services.get(component), pod.get("metadata", NOTHING).get("labels", NOTHING)
        return bool(
            own
            and own.container["name"] == container["name"]
            and own.template["metadata"]["labels"].items() <= labels.items()
        )


def program_of(container: Object) -> str:
    return json.dumps([container.get(field) for field in ("name", "image", "command", "args")])


def check_of(container: Object, probe: Object) -> str:
    handlers = [probe.get(field) for field in ("exec", "httpGet", "tcpSocket", "grpc")]
    return json.dumps([container["name"], *handlers], sort_keys=True)
