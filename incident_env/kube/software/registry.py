"""The images that can be pulled: a site's own, and some that anyone can have."""

import json
import re
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api.kinds import SECRET
from incident_env.kube.api.objects import Object, namespace_of
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import decoded
from incident_env.kube.state.software import Image, Repository, Role
from incident_env.world.system import Component

HUB = "docker.io"

_SHELLS = (
    *("busybox", "alpine", "ubuntu", "debian", "bash", "python", "curlimages/curl", "nicolaka/netshoot"),
    *("bitnami/kubectl", "registry.k8s.io/kubectl", "polinux/stress", "alpine/openssl", "tutum/dnsutils"),
    "registry.k8s.io/e2e-test-images/jessie-dnsutils",
)
_SERVERS = {
    "nginx": ("nginx", 80),
    "httpd": ("httpd-foreground", 80),
    "redis": ("redis-server", 6379),
    "postgres": ("postgres", 5432),
    "mysql": ("mysqld", 3306),
    "mongo": ("mongod", 27017),
    "memcached": ("memcached", 11211),
    "envoyproxy/envoy": ("envoy", 10000),
    "fluent/fluent-bit": ("/fluent-bit/bin/fluent-bit", 2020),
    "prom/prometheus": ("/bin/prometheus", 9090),
    "prom/alertmanager": ("/bin/alertmanager", 9093),
    "grafana/loki": ("/usr/bin/loki", 3100),
    "jaegertracing/all-in-one": ("/go/bin/all-in-one-linux", 16686),
    "prom/statsd-exporter": ("/bin/statsd_exporter", 9102),
    "otel/opentelemetry-collector": ("/otelcol", 4317),
    "registry.k8s.io/pause": ("/pause", 0),
}
PUBLIC = {name: Image(Role.SCRIPT, "sh") for name in _SHELLS} | {
    name: Image(Role.SERVER, entrypoint, ports=(port,) if port else ())
    for name, (entrypoint, port) in _SERVERS.items()
}

# Nobody lists the tags of public images here, so any that looks like one exists.
_LIKELY_TAG = re.compile(
    r"(latest|stable|alpine|slim|v?[0-9]{1,2}(\.[0-9]{1,2}){0,2})(-(alpine|slim|bookworm|musl|glibc))?"
)
_WELL_FORMED = re.compile(
    r"([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9][a-z0-9._/-]*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?"
)
_HOSTS = (HUB, "registry.k8s.io", "quay.io", "gcr.io", "ghcr.io", "public.ecr.aws")


class Reference(NamedTuple):
    host: str
    repository: str  # as people write it, with its host unless that is Docker Hub
    tag: str

    def __str__(self) -> str:
        """In full, as the runtime gives it."""
        prefix = "" if self.host != HUB else f"{HUB}/" if "/" in self.repository else f"{HUB}/library/"
        return f"{prefix}{self.repository}:{self.tag}"

    @property
    def digest(self) -> str:
        return f"sha256:{sha256(str(self).encode(errors='replace')).hexdigest()}"


class PullFailure(Exception):
    """Its message is the runtime's."""


@lru_cache(maxsize=4096)
def reference_of(image: str) -> Reference:
    name = image.partition("@")[0].removeprefix(f"{HUB}/").removeprefix("library/")
    repository, _, tag = name.rpartition(":") if ":" in name.rpartition("/")[2] else (name, "", "latest")
    first, slash, _ = repository.partition("/")
    return Reference(
        first if slash and ("." in first or ":" in first or first == "localhost") else HUB, repository, tag
    )


def is_well_formed(image: str) -> bool:
    return len(image) < 512 and bool(_WELL_FORMED.fullmatch(image))


def look_up(cluster: Cluster, name: str) -> Image | None:
    _, repository, tag = reference_of(name)
    if own := cluster.registry.get(repository):
        if tag in own.tags or repository not in PUBLIC:
            return own.tags.get(tag)
        # Another release of a store's software is the same store.
        return next(iter(own.tags.values()))._replace(description="") if _LIKELY_TAG.fullmatch(tag) else None
    return PUBLIC.get(repository) if _LIKELY_TAG.fullmatch(tag) else None


def pull(cluster: Cluster, pod: Object, name: str) -> Image:
    reference = reference_of(name)
    host, repository, _ = reference
    failing, own = _failing(reference), cluster.registry.get(repository)
    if not own and host not in _HOSTS and all(reference_of(each).host != host for each in cluster.registry):
        raise PullFailure(
            f"{failing}: failed to do request: dial tcp: lookup {host.partition(':')[0]}: no such host"
        )
    if own and own.login and own.login not in _logins(cluster, pod, host):
        raise PullFailure(f"{failing}: failed to authorize: unexpected status from {host}: 401 Unauthorized")
    if not own and repository not in PUBLIC:
        raise PullFailure(
            f"{failing}: pull access denied, repository does not exist or may require authorization"
        )
    if not (image := look_up(cluster, name)):
        raise PullFailure(f"rpc error: code = NotFound desc = {failing}: {reference}: not found")
    return image


@lru_cache(maxsize=256)
def _failing(reference: Reference) -> str:
    in_full = quoted(str(reference))
    return f"failed to pull and unpack image {in_full}: failed to resolve reference {in_full}"


def publish(cluster: Cluster, name: str, image: Image) -> None:
    _, repository, tag = reference_of(name)
    own = cluster.registry.get(repository, Repository({}))
    cluster.registry[repository] = own._replace(tags={**own.tags, tag: image})


def _logins(cluster: Cluster, pod: Object, host: str) -> list[tuple[str, str]]:
    secrets = (
        cluster.store.get(SECRET, (namespace_of(pod), each.get("name", "")))
        for each in pod["spec"].get("imagePullSecrets", ())
    )
    configs = (each.get("data", {}).get(".dockerconfigjson", "") for each in secrets if each)
    return [login for config in configs for server, login in _logins_in(config) if server == host]


@lru_cache(maxsize=64)
def _logins_in(config: str) -> list[tuple[str, tuple[str, str]]]:
    found = []
    try:
        for server, entry in json.loads(decoded(config))["auths"].items():
            user, _, password = decoded(entry.get("auth", "")).partition(":")
            host = server.rpartition("://")[2].partition("/")[0].removeprefix("index.")
            found.append((host, (entry.get("username", user), entry.get("password", password))))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
    return found


def release_of(cluster: Cluster, component: Component, name: str) -> int:
    """The number of a service's release. A tag that the physics does not know stands for the present one."""
    tags, tag = cluster.applications[component.index].tags, reference_of(name).tag
    return tags.index(tag) if tag in tags else int(cluster.scene.service(component, "spec", Spec.REVISION))
