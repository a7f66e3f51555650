"""Where the volumes of a pod, and persistent volumes, come from."""

from typing import Any

from incident_env.kube.api.objects import Object
from incident_env.kube.printing.cells import NONE, UNSET
from incident_env.shell.kubectl.describe.lines import Lines, listed, plain

# What each source is, and its fields: a title, a name, and what is shown if it is not set.
_SOURCES: dict[str, tuple[str, list[tuple[str, str, Any]]]] = {
    "hostPath": (
        "HostPath (bare host directory volume)",
        [("Path", "path", ""), ("HostPathType", "type", NONE)],
    ),
    "emptyDir": (
        "EmptyDir (a temporary directory that shares a pod's lifetime)",
        [("Medium", "medium", ""), ("SizeLimit", "sizeLimit", UNSET)],
    ),
    "secret": (
        "Secret (a volume populated by a Secret)",
        [("SecretName", "secretName", ""), ("Optional", "optional", False)],
    ),
    "configMap": (
        "ConfigMap (a volume populated by a ConfigMap)",
        [("Name", "name", ""), ("Optional", "optional", False)],
    ),
    "persistentVolumeClaim": (
        "PersistentVolumeClaim (a reference to a PersistentVolumeClaim in the same namespace)",
        [("ClaimName", "claimName", ""), ("ReadOnly", "readOnly", False)],
    ),
    "nfs": (
        "NFS (an NFS mount that lasts the lifetime of a pod)",
        [("Server", "server", ""), ("Path", "path", ""), ("ReadOnly", "readOnly", False)],
    ),
    "local": ("LocalVolume (a persistent volume backed by local storage on a node)", [("Path", "path", "")]),
    "csi": (
        "CSI (a Container Storage Interface (CSI) volume source)",
        [
            ("Driver", "driver", ""),
            ("FSType", "fsType", ""),
            ("VolumeHandle", "volumeHandle", None),
            ("ReadOnly", "readOnly", False),
        ],
    ),
    "downwardAPI": ("DownwardAPI (a volume populated by information about the pod)", []),
    "projected": ("Projected (a volume that contains injected data from multiple sources)", []),
}


def volumes(specs: list[Object], indent: str = "") -> Lines:
    yield f"{indent}Volumes:" if specs else f"{indent}Volumes:\t{NONE}"
    for each in specs:
        yield f"  {indent[:1]}{each['name']}:"
        yield from source(each)


def source(volume: Object) -> Lines:
    if not (name := next((each for each in _SOURCES if each in volume), None)):
        yield "  <unknown>"
        return
    (what, fields), given = _SOURCES[name], volume[name]
    yield f"    Type:\t{what}"
    for title, field, usual in fields:
        if (value := given.get(field, usual)) is not None:
            yield f"    {title}:\t{plain(value)}"
    if name == "projected":
        yield from (line for each in given.get("sources") or () for line in _projection(each))
    elif name == "downwardAPI":
        yield "    Items:"
        for each in given.get("items", ()):
            origin = (
                each["fieldRef"]["fieldPath"] if "fieldRef" in each else each["resourceFieldRef"]["resource"]
            )
            yield f"      {origin} -> {each['path']}"
    elif name == "csi":
        attributes = sorted(given.get("volumeAttributes", {}).items())
        yield listed(
            "    VolumeAttributes", [f"    {key}={value}" for key, value in attributes] or [f"    {NONE}"]
        )


def _projection(each: Object) -> Lines:
    for field, title in (("secret", "SecretName"), ("configMap", "ConfigMapName")):
        if field in each:
            yield f"    {title}:\t{each[field].get('name', '')}"
            yield f"    Optional:\t{plain(each[field].get('optional', False))}"
    if "downwardAPI" in each:
        yield "    DownwardAPI:\ttrue"
    if "expirationSeconds" in each.get("serviceAccountToken", ()):
        yield f"    TokenExpirationSeconds:\t{each['serviceAccountToken']['expirationSeconds']}"
