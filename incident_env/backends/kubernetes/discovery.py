"""What the API says of itself. It is the same for every cluster."""

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import KINDS, VERSION, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import has_field

_AUTHORIZATION = "authorization.k8s.io/v1"

API_VERSIONS = (*dict.fromkeys(kind.api_version for kind in KINDS), _AUTHORIZATION)
ACCESS_REVIEWS = f"/apis/{_AUTHORIZATION}/selfsubjectaccessreviews"
WITH_STATUS = {kind for kind in KINDS if has_field(kind, "status")}


def root_of(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def verbs_of(kind: Kind) -> list[str]:
    if kind.read_only:
        return ["get", "list"]
    return ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"]


def _resource(name: str, kind: str, verbs: list[str], *, namespaced: bool, **more: object) -> Object:
    return {"name": name, "singularName": "", "namespaced": namespaced, "kind": kind, "verbs": verbs} | more


def _resources(kind: Kind) -> list[Object]:
    own = _resource(kind.plural, kind.name, verbs_of(kind), namespaced=kind.namespaced)
    own |= {"singularName": "" if kind.read_only else kind.name.lower()}
    found = [own | {"shortNames": list(kind.short), "categories": ["all"] * kind.in_all}]
    if kind in WITH_STATUS:
        found.append(_resource(f"{kind.plural}/status", kind.name, ["get"], namespaced=kind.namespaced))
    if kind.scalable:
        verbs = ["get", "patch", "update"]
        found.append(
            _resource(
                f"{kind.plural}/scale", "Scale", verbs, namespaced=True, group="autoscaling", version="v1"
            )
        )
    if kind is kinds.POD:
        found.append(_resource("pods/log", "Pod", ["get"], namespaced=True))
        found.append(
            _resource("pods/eviction", "Eviction", ["create"], namespaced=True, group="policy", version="v1")
        )
    return found


def _group(api_version: str) -> Object:
    name, version = api_version.split("/")
    only = {"groupVersion": api_version, "version": version}
    return {"name": name, "versions": [only], "preferredVersion": only}


def _version() -> Object:
    major, minor, _ = VERSION.removeprefix("v").split(".")
    return {
        "major": major,
        "minor": minor,
        "gitVersion": VERSION,
        "gitCommit": "0" * 40,
        "gitTreeState": "clean",
        "buildDate": "2025-09-09T00:00:00Z",
        "goVersion": "go1.24.6",
        "compiler": "gc",
        "platform": "linux/amd64",
    }


def _openapi(served: list[Kind]) -> Object:
    """It has no schemas. It only tells kubectl that the server validates, so that kubectl need not."""
    paths = {}
    for kind in served:
        version = kind.api_version.rpartition("/")[2]
        patch = {
            "x-kubernetes-group-version-kind": {"group": kind.group, "version": version, "kind": kind.name},
            "parameters": [{"name": "fieldValidation", "in": "query", "schema": {"type": "string"}}],
            "requestBody": {"content": {}},
        }
        scope = "/namespaces/{namespace}" * kind.namespaced
        paths[f"{root_of(kind.api_version)}{scope}/{kind.plural}/{{name}}"] = {"patch": patch}
    return {"openapi": "3.0.0", "info": {"title": "Kubernetes", "version": VERSION}, "paths": paths}


def _documents() -> dict[str, Object]:
    groups = [_group(each) for each in API_VERSIONS[1:]]
    roots = {root_of(each)[1:]: {"serverRelativeURL": f"/openapi/v3{root_of(each)}"} for each in API_VERSIONS}
    documents: dict[str, Object] = {
        "/version": _version(),
        "/api": {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []},
        "/apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": groups},
        "/openapi/v3": {"paths": roots},
        **{f"/apis/{each['name']}": {"kind": "APIGroup", "apiVersion": "v1"} | each for each in groups},
    }
    for each in API_VERSIONS:
        served = [kind for kind in KINDS if kind.api_version == each]
        resources = [resource for kind in served for resource in _resources(kind)]
        if each == _AUTHORIZATION:
            resources = [
                _resource("selfsubjectaccessreviews", "SelfSubjectAccessReview", ["create"], namespaced=False)
            ]
        listed = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": each, "resources": resources}
        documents |= {root_of(each): listed, f"/openapi/v3{root_of(each)}": _openapi(served)}
    return documents


DOCUMENTS = _documents()
