"""What the API says of itself. It is the same for every cluster."""

from incident_env.kube.cluster import Object
from incident_env.kube.kind import Kind
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.nodes import VERSION
from incident_env.kube.kinds.pods import PODS
from incident_env.kube.registry import KINDS, verbs_of

API_VERSIONS = tuple(dict.fromkeys(kind.api_version for kind in KINDS))

_SUBRESOURCES = {
    PODS: [
        {"name": "pods/log", "kind": "Pod", "verbs": ["get"]},
        {
            "name": "pods/eviction",
            "kind": "Eviction",
            "group": "policy",
            "version": "v1",
            "verbs": ["create"],
        },
    ],
    DEPLOYMENTS: [
        {
            "name": "deployments/scale",
            "kind": "Scale",
            "group": "autoscaling",
            "version": "v1",
            "verbs": ["get", "patch", "update"],
        }
    ],
}


def root_of(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _resources(kind: Kind) -> list[Object]:
    own = {
        "name": kind.plural,
        "singularName": kind.name.lower(),
        "kind": kind.name,
        "verbs": verbs_of(kind),
        "shortNames": list(kind.short),
        "categories": ["all"] if kind.in_all else [],
    }
    return [
        {"singularName": "", "namespaced": kind.namespaced} | each
        for each in (own, *_SUBRESOURCES.get(kind, ()))
    ]


def _group(api_version: str) -> Object:
    name, version = api_version.split("/")
    only = {"groupVersion": api_version, "version": version}
    return {"name": name, "versions": [only], "preferredVersion": only}


def _documents() -> dict[str, Object]:
    major, minor, _ = VERSION.removeprefix("v").split(".")
    documents: dict[str, Object] = {
        "/version": {"major": major, "minor": minor, "gitVersion": VERSION, "platform": "linux/amd64"},
        "/api": {"kind": "APIVersions", "versions": ["v1"]},
        "/apis": {
            "kind": "APIGroupList",
            "apiVersion": "v1",
            "groups": [_group(each) for each in API_VERSIONS[1:]],
        },
    }
    for each in API_VERSIONS:
        resources = [resource for kind in KINDS if kind.api_version == each for resource in _resources(kind)]
        documents[root_of(each)] = {
            "kind": "APIResourceList",
            "apiVersion": "v1",
            "groupVersion": each,
            "resources": resources,
        }
    return documents


DOCUMENTS = _documents()
