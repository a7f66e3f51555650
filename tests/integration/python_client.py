"""A program on the official Python client, which has an environment of its own. Each check is a function."""

import json
import sys
import threading
from datetime import UTC, datetime, timedelta

from kubernetes import client, config, dynamic, stream, watch

config.load_kube_config()
core, apps = client.CoreV1Api(), client.AppsV1Api()
NAMESPACE, SERVICE = "sock-shop", "payment"


def refusal(call, *arguments):
    try:
        call(*arguments)
    except client.ApiException as error:
        return error.status


def pods():
    return core.list_namespaced_pod(NAMESPACE, label_selector=f"name={SERVICE}").items


def every_kind_is_read_into_its_class():
    """The client refuses an object that lacks a required field."""
    assert client.VersionApi().get_code().minor == "34"
    assert core.list_node().items[0].status.node_info.kubelet_version.startswith("v1.34")
    api, read = client.ApiClient(), set()
    for resource in dynamic.DynamicClient(api, cache_file="discovery.json").resources.search(preferred=True):
        name = (
            f"{resource.api_version.title()}{resource.kind}List" if hasattr(resource, "api_version") else ""
        )
        prefix = (resource.group or "core").partition(".")[0].title()
        if model := next((each for each in (name, prefix + name) if hasattr(client, each)), None):
            listed = api.call_api(resource.path(), "GET", response_type=model, _return_http_data_only=True)
            read |= {resource.kind} if listed.items else set()
    assert read >= {"Pod", "Node", "Event", "Deployment", "StatefulSet", "Service", "EndpointSlice"}, read


def pages_add_up():
    names, token = [], None
    while token is not None or not names:
        page = core.list_namespaced_pod(NAMESPACE, limit=4, _continue=token)
        names, token = names + [each.metadata.name for each in page.items], page.metadata._continue
    assert len(names) > 4
    assert names == [each.metadata.name for each in core.list_namespaced_pod(NAMESPACE).items]


def a_stale_write_is_a_conflict():
    before = apps.read_namespaced_deployment_status(SERVICE, NAMESPACE)
    assert before.status.ready_replicas == 1
    before.metadata.labels["team"] = "socks"
    apps.replace_namespaced_deployment(SERVICE, NAMESPACE, before)
    assert refusal(apps.replace_namespaced_deployment, SERVICE, NAMESPACE, before) == 409


def a_watch_begins_with_what_there_is_and_tells_of_another_threads_write():
    name, seen, watcher = "late", [], watch.Watch()
    late = client.V1ConfigMap(metadata=client.V1ObjectMeta(name=name))
    for event in watcher.stream(core.list_namespaced_config_map, NAMESPACE, timeout_seconds=30):
        if not seen:
            threading.Timer(1, core.create_namespaced_config_map, (NAMESPACE, late)).start()
        seen.append((event["type"], event["object"].metadata.name))
        if seen[-1][1] == name:
            watcher.stop()
    assert len(seen) > 1
    assert {what for what, _ in seen} == {"ADDED"}
    assert seen[-1][1] == name


def a_program_runs_in_a_pod_and_its_log_goes_with_it():
    name = pods()[0].metadata.name
    execute = {"stdout": True, "stderr": True}
    said = stream.stream(
        core.connect_get_namespaced_pod_exec, name, NAMESPACE, command=["hostname"], **execute
    )
    assert said == f"{name}\n"
    old = core.read_namespaced_pod_log(name, NAMESPACE, tail_lines=5)
    stream.stream(core.connect_get_namespaced_pod_exec, name, NAMESPACE, command=["kill", "1"], **execute)
    for _ in range(20):  # These polls are one step, in which time passes.
        if (status := core.read_namespaced_pod(name, NAMESPACE).status.container_statuses[0]).state.running:
            break
    assert timedelta(0) <= datetime.now(UTC) - status.state.running.started_at < timedelta(minutes=3)
    previous = core.read_namespaced_pod_log(name, NAMESPACE, previous=True, tail_lines=50)
    current = core.read_namespaced_pod_log(name, NAMESPACE)
    request = old.splitlines()[-1].partition("] ")[2]
    assert request in previous
    assert previous != current


def prometheus_answers_on_a_forwarded_port():
    pod = core.list_namespaced_pod("monitoring", label_selector="app=prometheus").items[0].metadata.name
    tunnel = stream.portforward(core.connect_get_namespaced_pod_portforward, pod, "monitoring", ports="9090")
    connection = tunnel.socket(9090)
    connection.sendall(b"GET /api/v1/query?query=count(up) HTTP/1.0\r\n\r\n")
    answer = b"".join(iter(lambda: connection.recv(4096), b""))
    assert int(json.loads(answer.partition(b"\r\n\r\n")[2])["data"]["result"][0]["value"][1]) > 10


for check in sys.argv[1:]:
    globals()[check]()
