"""What the server gives to an object: a Service's addresses and ports, and a Job's selector."""

from ipaddress import IPv4Address, IPv4Network
from itertools import chain

from incident_env.kube.api.kinds import SERVICE
from incident_env.kube.api.objects import Object, key_of, labels_of, name_of, with_metadata, with_spec
from incident_env.kube.api.status import Invalid, quoted
from incident_env.kube.cluster import Cluster

SERVICE_RANGE = IPv4Network("10.96.0.0/16")
NODE_PORTS = range(30_000, 32_768)
JOB_UID, JOB_NAME = "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-name"


def with_addresses(cluster: Cluster, service: Object) -> Object:
    spec = service["spec"]
    if spec["type"] == "ExternalName":
        return service
    if address := spec.get("clusterIP"):
        _check_address(cluster, service, address)
    address = address or free_address(cluster)
    families = {"ipFamilies": ["IPv4"], "ipFamilyPolicy": "SingleStack"} | spec
    service = service | {"spec": families | {"clusterIP": address, "clusterIPs": [address]}}
    return _with_node_ports(cluster, service) if spec["type"] != "ClusterIP" else service


def free_address(cluster: Cluster) -> str:
    while True:
        bits = cluster.luck()
        if (address := f"10.96.{1 + bits % 254}.{1 + (bits >> 20) % 254}") not in cluster.addresses:
            return address


def _check_address(cluster: Cluster, service: Object, address: str) -> None:
    if address == "None" or cluster.addresses.get(address) == (SERVICE, key_of(service)):
        return
    why = "provided IP is already allocated" if address in cluster.addresses else ""
    if ":" in address or IPv4Address(address) not in SERVICE_RANGE:
        why = "the provided network does not match the current range"
    if why:
        raise Invalid(
            "spec.clusterIPs", f"Invalid value: [{quoted(address)}]: failed to allocate IP {address}: {why}"
        )


def _with_node_ports(cluster: Cluster, service: Object) -> Object:
    others = (each for each in cluster.store.every(SERVICE) if key_of(each) != key_of(service))
    taken = {port.get("nodePort") for each in others for port in each["spec"].get("ports", ())}
    own, ports = {port.get("nodePort") for port in service["spec"]["ports"]}, []
    for index, port in enumerate(service["spec"]["ports"]):
        if (number := port.get("nodePort")) and (number in taken or number not in NODE_PORTS):
            why = "provided port is already allocated"
            if number not in NODE_PORTS:
                why = "provided port is not in the valid range. The range of valid ports is 30000-32767"
            raise Invalid(f"spec.ports[{index}].nodePort", f"Invalid value: {number}: {why}")
        if not number and service["spec"].get("allocateLoadBalancerNodePorts", True):
            start = cluster.luck() % len(NODE_PORTS)
            free = (
                each
                for each in chain(NODE_PORTS[start:], NODE_PORTS[:start])
                if each not in taken and each not in own
            )
            if not (number := next(free, 0)):
                raise Invalid(f"spec.ports[{index}].nodePort", "Invalid value: 0: range is full")
            own.add(number)
        ports.append(port | {"nodePort": number} if number else port)
    return with_spec(service, ports=ports)


def with_own_selector(job: Object) -> Object:
    """Unless it has asked to choose one itself."""
    spec, uid, name = job["spec"], job["metadata"]["uid"], name_of(job)
    if spec.get("manualSelector"):
        return job
    own = {JOB_UID: uid, JOB_NAME: name, "controller-uid": uid, "job-name": name}
    template = with_metadata(spec["template"], labels=own | dict(labels_of(spec["template"])))
    selector = spec.get("selector", {})
    selector = selector | {"matchLabels": {JOB_UID: uid} | selector.get("matchLabels", {})}
    job = with_metadata(job, labels=labels_of(job) or labels_of(template))
    return with_spec(job, template=template, selector=selector)
