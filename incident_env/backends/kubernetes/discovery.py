"""What the API says of itself. It is the same for every cluster."""

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import KINDS, VERSION, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.shapes import has_field

_AUTHORIZATION = "authorization.k8s.io/v1"
_REVIEWS = {
    "SelfSubjectReview": "authentication.k8s.io/v1",
    **dict.fromkeys(
        ("SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"), _AUTHORIZATION
    ),
}
_PROXIED = ["create", "delete", "get", "patch", "update"]

API_VERSIONS = (*dict.fromkeys((*(kind.api_version for kind in KINDS), *_REVIEWS.values())),)
REVIEWS = {
    f"/apis/{version}/{kind.lower()}s": (version, kind) for kind, version in _REVIEWS.items()
}  # by path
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
    if kind in (kinds.POD, kinds.SERVICE):
        found.append(_resource(f"{kind.plural}/proxy", f"{kind.name}ProxyOptions", _PROXIED, namespaced=True))
    if kind is kinds.POD:
        found.append(_resource("pods/exec", "PodExecOptions", ["create", "get"], namespaced=True))
        found.append(
            _resource("pods/portforward", "PodPortForwardOptions", ["create", "get"], namespaced=True)
        )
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


def _documents() -> dict[str, Object]:
    groups = [_group(each) for each in API_VERSIONS[1:]]
    documents: dict[str, Object] = {
        "/version": _version(),
        "/api": {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": []},
        "/apis": {"kind": "APIGroupList", "apiVersion": "v1", "groups": groups},
        **{f"/apis/{each['name']}": {"kind": "APIGroup", "apiVersion": "v1"} | each for each in groups},
    }
    for each in API_VERSIONS:
        served = [kind for kind in KINDS if kind.api_version == each]
        resources = [resource for kind in served for resource in _resources(kind)]
        resources += [
            _resource(f"{kind.lower()}s", kind, ["create"], namespaced=False)
            for kind, version in _REVIEWS.items()
            if version == each
        ]
        listed = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": each, "resources": resources}
        documents[root_of(each)] = listed
    return documents


DOCUMENTS = _documents()
