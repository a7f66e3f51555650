"""A pod's volumes, and the files that its containers find in them."""

from collections.abc import Mapping

from incident_env.kube.api.kinds import CLAIM, CONFIG_MAP, SECRET, Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers.volumes import claims_of
from incident_env.kube.kubelet.environment import Missing, data_of, own_value
from incident_env.kube.network.certificates import decoded
from incident_env.kube.state.machines import KUBELET_CONFIG
from incident_env.kube.state.runs import ContainerRun, PodRun

Files = Mapping[str, str]

# What every machine has, by the type that a hostPath volume may ask for.
_ON_HOSTS = {
    "Directory": (
        "", "/dev", "/etc", "/home", "/lib/modules", "/mnt", "/opt", "/proc", "/run", "/sys", "/tmp", "/usr",
        "/var", "/var/lib", "/var/lib/containerd", "/var/lib/kubelet", "/var/log", "/var/log/containers",
        "/var/log/pods", "/var/run",
    ),
    "File": ("/etc/hostname", "/etc/hosts", "/etc/localtime", "/etc/resolv.conf", KUBELET_CONFIG),
    "Socket": ("/run/containerd/containerd.sock", "/var/run/containerd/containerd.sock"),
    "CharDevice": ("/dev/kmsg", "/dev/null"),
    "BlockDevice": (),
}  # fmt: skip


class Unmountable(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def volumes_of(cluster: Cluster, run: PodRun) -> dict[str, Files]:
    """The files of each volume that has some, as the objects have them now."""
    volumes: dict[str, Files] = {}
    for volume in run.pod["spec"].get("volumes", ()):
        try:
            volumes[volume["name"]] = (_projected if "projected" in volume else _files)(cluster, run, volume)
        except Missing as missing:
            raise Unmountable(
                "FailedMount", f"MountVolume.SetUp failed for volume {quoted(volume['name'])} : {missing}"
            ) from None
    return volumes


def check_attached(cluster: Cluster, run: PodRun) -> None:
    """A volume that is for one node at a time cannot follow a pod to another while it is in use."""
    for name in claims_of(run.pod["spec"]):
        claim = cluster.store.get(CLAIM, (run.key[0], name))
        if not claim or claim["status"]["phase"] != "Bound":
            why = f"error processing PVC {run.key[0]}/{name}: PVC is not bound"
            raise Unmountable("FailedMount", f"Unable to attach or mount volumes: {why}")
        if {"ReadWriteMany", "ReadOnlyMany"} & {*claim["status"]["accessModes"]}:
            continue
        holder = cluster.runs.get(cluster.notes.get((CLAIM, claim["metadata"]["uid"]), run.key))
        if holder and holder.address and not holder.is_over and holder.node != run.node:
            volume = quoted(claim["spec"]["volumeName"])
            raise Unmountable(
                "FailedAttachVolume",
                f"Multi-Attach error for volume {volume} Volume is already used by pod(s) {holder.key[1]}",
            )
        cluster.notes[CLAIM, claim["metadata"]["uid"]] = run.key


def files_of(cluster: Cluster, run: PodRun, container: ContainerRun) -> dict[str, str]:
    """By their paths in the container. A file that is mounted alone stays as it was when that started."""
    files = {}
    for mount in container.spec.get("volumeMounts", ()):
        folder = mount["mountPath"].rstrip("/")
        if part := mount.get("subPath"):
            for path, text in container.first_volumes.get(mount["name"], {}).items():
                if path == part or path.startswith(f"{part}/"):
                    files[folder + path.removeprefix(part)] = text
        else:
            files |= {f"{folder}/{path}": text for path, text in run.volumes.get(mount["name"], {}).items()}
    return files


def files_in(cluster: Cluster, run: PodRun, container: ContainerRun, folder: str) -> Files:
    """By their paths within a folder. Where that is one whole volume, pods share its files."""
    near = [each for each in container.spec.get("volumeMounts", ()) if _overlap(each["mountPath"], folder)]
    if not near:
        return {}
    if len(near) == 1 and near[0]["mountPath"] == folder and not near[0].get("subPath"):
        return run.volumes.get(near[0]["name"], {})
    files, prefix = files_of(cluster, run, container), f"{folder}/"
    return {path.removeprefix(prefix): text for path, text in files.items() if path.startswith(prefix)}


def _overlap(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def mount_at(container: Object, path: str) -> Object | None:
    """The mount that a path lies in."""
    around = [
        each
        for each in container.get("volumeMounts", ())
        if f"{path}/".startswith(f"{each['mountPath'].rstrip('/')}/")
    ]
    return max(around, key=lambda each: len(each["mountPath"]), default=None)


def reads(spec: Object, kind: Kind, name: str) -> bool:
    """Whether a pod has a ConfigMap or a Secret mounted."""
    field = "configMap" if kind is CONFIG_MAP else "secret"
    for volume in spec.get("volumes", ()):
        for source in volume["projected"].get("sources", ()) if "projected" in volume else (volume,):
            if field in source and source[field].get("name", source[field].get("secretName")) == name:
                return True
    return False


def _projected(cluster: Cluster, run: PodRun, volume: Object) -> Files:
    files: dict[str, str] = {}
    for source in volume["projected"].get("sources", ()):
        files.update(_files(cluster, run, source))
    return files


def _check_host_path(path: str, sort: str) -> None:
    if sort in _ON_HOSTS and path.rstrip("/") not in _ON_HOSTS[sort]:
        words = {"Socket": "socket file", "CharDevice": "character device", "BlockDevice": "block device"}
        raise Missing(f"hostPath type check failed: {path} is not a {words.get(sort, sort.lower())}")


def _files(cluster: Cluster, run: PodRun, source: Object) -> Files:
    if "configMap" in source:
        return _data_files(cluster, CONFIG_MAP, run.key[0], source["configMap"])
    if "secret" in source:
        return _data_files(cluster, SECRET, run.key[0], source["secret"])
    if host := source.get("hostPath"):
        _check_host_path(host["path"], host.get("type", ""))
    if token := source.get("serviceAccountToken"):
        return {token["path"]: f"token-of-{run.pod['metadata']['uid']}"}
    items = source.get("downwardAPI", {}).get("items", ())
    return {each["path"]: own_value(cluster, run.containers[-1].spec, run, each) for each in items}


def _data_files(cluster: Cluster, kind: Kind, namespace: str, reference: Object) -> Files:
    name = reference.get("name") or reference.get("secretName", "")
    optional = reference.get("optional", False)
    data = data_of(cluster, kind, namespace, name, optional=optional)
    if binary := (cluster.store.get(kind, (namespace, name)) or {}).get("binaryData"):
        data = {**data, **{key: decoded(value) for key, value in binary.items()}}
    if "items" not in reference:
        return data
    files = {}
    for item in reference["items"]:
        if item["key"] in data:
            files[item["path"]] = data[item["key"]]
        elif not optional:
            raise Missing(f"{kind.name.lower()} references non-existent config key: {item['key']}")
    return files
