"""What a raw task's site keeps beside its services: flags, a quota, logins and certificates."""

import json
from collections.abc import Iterator

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, with_metadata
from incident_env.kube.api.quantities import cpu_text, memory_text
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import Certificate, certificate_pem, encoded
from incident_env.kube.site.front import ingresses_of, tls_data
from incident_env.kube.site.habits import flags_name, habits_of
from incident_env.kube.site.platform import manifests
from incident_env.kube.site.written.installing import with_own_requests
from incident_env.kube.software.registry import reference_of
from incident_env.world.names import mark
from incident_env.world.system import Component

TIER = {"platform.example/tier": "apps"}  # the label of the site's namespace
POLICY_HOST, POLICY_ISSUER = "policy-server.policy-system.svc", "policy-server-ca"
POLICY_AUTHORITY = encoded(
    certificate_pem(Certificate((POLICY_ISSUER,), POLICY_ISSUER, 1_700_000_000, 2_015_000_000, "policy"))
)
ROOM = 4.0  # of the quota, over what the site's pods usually ask for
FLAGS_EACH = 3

_FEATURES = (
    *("batch_lookups", "new_serializer", "strict_validation", "async_audit", "prefetch", "compact_payloads"),
    *("v2_pricing_rules", "inline_previews", "shadow_compare", "hedged_reads", "locale_fallback"),
    "lazy_hydration",
)


def login_of(cluster: Cluster) -> tuple[str, str]:
    """To the site's own images."""
    return "deployer", f"{mark(cluster.scene.key, 'registry'):016x}"


def flags_of(cluster: Cluster, component: Component) -> dict[str, str]:
    """Its first is off."""
    bits = mark(cluster.scene.key, f"{component.name} flags")
    names = [_FEATURES[(bits + 5 * place) % len(_FEATURES)] for place in range(FLAGS_EACH)]
    return {
        f"{component.name}.{name}": "on" if place and bits >> 8 + place & 1 else "off"
        for place, name in enumerate(names)
    }


def docker_config(hosts: list[str], user: str, password: str) -> dict[str, str]:
    entry = {"username": user, "password": password, "auth": encoded(f"{user}:{password}")}
    return {".dockerconfigjson": encoded(json.dumps({"auths": dict.fromkeys(hosts, entry)}))}


def furniture_of(cluster: Cluster) -> Iterator[tuple[Kind, Object]]:
    """Whatever a pod needs comes before that pod's workload."""
    namespace, packages = cluster.site.namespace, cluster.site.packages
    habits = habits_of(cluster.scene.system)
    own = [each for each, package in packages.items() if package.namespace == namespace]

    def named(name: str, **rest: object) -> Object:
        return {"metadata": {"name": name, "namespace": namespace}, **rest}

    flags: dict[str, dict[str, str]] = {}
    for each in own:
        if packages[each].speaks_http:
            flags.setdefault(flags_name(cluster.scene.system, each), {}).update(flags_of(cluster, each))
    for name, data in flags.items():
        yield kinds.CONFIG_MAP, named(name, data=data)
    hosts = sorted({reference_of(packages[each].image).host for each in own})
    yield (
        kinds.SECRET,
        named(
            habits.pull_secret,
            type="kubernetes.io/dockerconfigjson",
            data=docker_config(hosts, *login_of(cluster)),
        ),
    )
    cores = sum(each.spec.replicas * with_own_requests(cluster, each).cpu_request for each in own)
    memory_mb = sum(each.spec.replicas * with_own_requests(cluster, each).memory_request_mb for each in own)
    hard = {
        "requests.cpu": cpu_text(round(ROOM * cores + 8)),
        "requests.memory": memory_text(1024 * round(ROOM * memory_mb / 1024 + 16)),
        "pods": str(10 * round(ROOM * sum(each.spec.replicas for each in own) / 10 + 10)),
    }
    yield kinds.QUOTA, named("compute", spec={"hard": hard})
    if cluster.ingress:
        yield from ingresses_of(cluster, cluster.ingress)
    for kind, whole in manifests("production"):
        if kind is kinds.DEPLOYMENT:
            data = tls_data(cluster, (POLICY_HOST,), POLICY_ISSUER, 20 + cluster.luck() % 60)
            yield (
                kinds.SECRET,
                {
                    "metadata": {"name": "policy-server-tls", "namespace": "policy-system"},
                    "type": "kubernetes.io/tls",
                    "data": data,
                },
            )
        if kind is kinds.VALIDATING_WEBHOOKS:
            hooks = [
                each | {"clientConfig": each["clientConfig"] | {"caBundle": POLICY_AUTHORITY}}
                for each in whole["webhooks"]
            ]
            whole = whole | {"webhooks": hooks}
        yield (
            kind,
            with_metadata(whole, namespace=whole["metadata"].get("namespace", namespace * kind.namespaced)),
        )
