"""Services, ingresses and the cluster's DNS: calls that never reach a pod that is well."""

import re
from collections import Counter
from collections.abc import Iterator

from .hypothesis import Hypothesis, patch, restart, set_field, together
from .scene import Scene, Workload, ref_of, target_of
from .terminal import Json, Steps, excerpt, read

NO_SUCH_HOST = r"no such host|ENOTFOUND|EAI_AGAIN|resol|UnknownHost|not known|NXDOMAIN|SERVFAIL|lookup "


def services(scene: Scene) -> Iterator[Hypothesis]:
    for workload in scene.serving:
        service = scene.one("Service", workload.name)
        said = " ".join(scene.errors_about(workload.name))
        dialled = re.search(rf"{workload.name}[\w.-]*:(\d+)", said)
        if service:
            weight = 0.95 if scene.suspicion(workload.name) >= 0.5 or scene.is_recent(service) else 0.55
            for field, fault, value, old in _mismatches(
                scene, service, workload, int(dialled[1]) if dialled else 0
            ):
                pointer = "/" + field.replace(".", "/")
                repair, undo = (set_field(ref_of(service), pointer, side) for side in (value, old))
                evidence = f"{scene.symptom(workload.name)}. Its Service {fault}."
                yield Hypothesis(target_of(service), field, evidence, repair, undo, weight)
        elif (
            (workload.ports
            and any(callee == workload.name for _, callee in scene.calls))
            or scene.suspicion(workload.name)
        ):
            inner = workload.ports[0][1] if workload.ports else 80
            spec = f"--tcp={dialled[1] if dialled else inner}:{inner}"
            create = f"kubectl -n {workload.ns} create service clusterip {workload.name} {spec}"
            select = set_field(
                f"-n {workload.ns} service/{workload.name}", "/spec/selector", workload.selector
            )
            evidence = f"{scene.symptom(workload.name)}. It has pods and no Service."
            yield Hypothesis(
                f"{workload.ns}/service/{workload.name}", None, evidence, together(create, select)
            )


def _mismatches(
    scene: Scene, service: Json, workload: Workload, dialled: int
) -> Iterator[tuple[str, str, object, object]]:
    """Each is a field, what is wrong with it, the value that it should have and the one that it has."""
    selector = service["selector"] or {}
    chosen = [
        each.name
        for each in scene.workloads.values()
        if each.ns == service["ns"] and selector and selector.items() <= each.labels.items()
    ]
    if chosen != [workload.name]:
        fault = f"selects {selector}, which matches {' and '.join(chosen) or 'no pod'}"
        yield "spec.selector", fault, workload.selector, selector
    if service["policy"] == "Local":
        yield "spec.internalTrafficPolicy", "only reaches pods on the caller's node", "Cluster", "Local"
    if not workload.ports or not service["ports"]:
        return
    (port, inner, protocol), listening = service["ports"][0], workload.ports[0][1]
    if not any(inner in each for each in workload.ports):
        yield (
            "spec.ports.0.targetPort",
            f"sends to port {inner}, and the pods listen on {listening}",
            listening,
            inner,
        )
    elif protocol != "TCP":
        yield "spec.ports.0.protocol", f"carries {protocol}", "TCP", protocol
    elif dialled and scene.is_recent(service) and all(dialled != each[0] for each in service["ports"]):
        yield "spec.ports.0.port", f"has port {port}, and callers dial {dialled}", dialled, port


def ingresses(scene: Scene) -> Iterator[Hypothesis]:
    failing = [each["route"] for each in scene.every("Route") if each["route"]]
    for ingress in scene.every("Ingress"):
        paths = [
            (f"/spec/rules/{rule}/http/paths/{place}/backend", each)
            for rule, whole in enumerate(ingress["spec"].get("rules", ()))
            for place, each in enumerate(whole["http"]["paths"])
        ]
        names = Counter(each["backend"]["service"]["name"] for _, each in paths)
        usual = scene.one("Service", ingress["name"]) or scene.one(
            "Service", max(names, key=names.__getitem__, default="")
        )
        if not usual:
            continue
        right = {"service": {"name": usual["name"], "port": {"number": usual["ports"][0][0]}}}
        wrong = [
            (pointer, each)
            for pointer, each in paths
            if each["backend"] != right and any(route.startswith(each["path"]) for route in failing)
        ]
        if wrong:
            path = wrong[0][1]
            yield Hypothesis(
                target_of(ingress),
                "spec.rules.http.paths.backend",
                f"Requests for {path['path']} fail. The Ingress sends them to {path['backend']['service']}, "
                f"and the site is served by {right['service']}.",
                together(*(set_field(ref_of(ingress), pointer, right) for pointer, _ in wrong)),
                together(*(set_field(ref_of(ingress), pointer, each["backend"]) for pointer, each in wrong)),
                0.95 if scene.is_recent(ingress) else 0.5,
            )


def certificates(scene: Scene) -> Iterator[Hypothesis]:
    for ingress in scene.every("Ingress"):
        for tls in ingress["spec"].get("tls", ()):
            host, secret = tls["hosts"][0], tls["secretName"]
            said = [each["line"] for each in scene.every("Log") if host in each["line"]]
            if said and re.search("SSL|certificate|x509", said[0]):
                repair = (
                    "openssl req -x509 -newkey rsa:2048 -nodes -days 90 -keyout tls.key -out tls.crt"
                    f" -subj /CN={host} -addext subjectAltName=DNS:{host};"
                    f" kubectl -n {ingress['ns']} create secret tls {secret} --cert=tls.crt --key=tls.key"
                    f" --dry-run=client -o json | kubectl -n {ingress['ns']} apply -f -"
                )
                evidence = f"Handshakes with the site fail: {excerpt(said[0], 200)}."
                yield Hypothesis(f"{ingress['ns']}/secret/{secret}", None, evidence, repair, weight=0.9)


def cluster_dns(scene: Scene) -> Steps[list[Hypothesis]]:
    said = [each["line"] for each in scene.every("Log") if re.search(NO_SUCH_HOST, each["line"])]
    server = scene.workloads.get("coredns")
    if not server or not scene.is_recent(scene.one("ConfigMap", "coredns")):
        return []
    ref = "-n kube-system configmap/coredns"
    seen = f"Lookups fail: {excerpt(said[0])}" if said else "Every call begins with a lookup"
    found = yield from read(
        f"kubectl get {ref} -o json | jq -c .data",
        f"{seen}, and CoreDNS's configuration was edited. I read it.",
    )
    old = found[0].get("Corefile", "") if found else ""
    new = re.sub(
        r"(?m)^ *(template|hosts|acl)\b[^\n]*\{\n(?:(?! *\}\n)[^\n]*\n)* *\}\n|^ *rewrite [^\n]*\n", "", old
    )
    new = re.sub(r"(?m)^( *kubernetes) \S+", r"\1 cluster.local", new)
    if not re.search(r"(?m)^ *kubernetes ", new):
        new = new.replace("{\n", "{\n    kubernetes cluster.local in-addr.arpa ip6.arpa\n", 1)
    if new == old:
        return []
    odd = next((line for line in old.splitlines() if line not in new), "no kubernetes plugin")
    repair, undo = (
        together(patch(ref, {"data": {"Corefile": side}}), restart([server])) for side in (new, old)
    )
    evidence = f"{seen}. The Corefile has {excerpt(odd)}, so the cluster's names are not answered."
    return [Hypothesis("kube-system/configmap/coredns", "data.Corefile", evidence, repair, undo)]
