"""Services, ingresses and the cluster's DNS: calls that never reach a pod that is well."""

import re
from collections import Counter
from collections.abc import Iterator

from .hypothesis import Hypothesis, patch, restart, set_field, together
from .scene import Scene, Workload, ref_of, target_of
from .terminal import Json, Steps, excerpt, read

NO_SUCH_HOST = r"no such host|ENOTFOUND|EAI_AGAIN|resol|UnknownHost|not known|NXDOMAIN|SERVFAIL|lookup "


def services(scene: Scene) -> Iterator[Hypothesis]:
    pairs = [(each, scene.one("Service", each.name)) for each in scene.serving]
    if "coredns" in scene.workloads:
        pairs.append((scene.workloads["coredns"], scene.one("Service", "kube-dns")))
    for workload, service in pairs:
        if not service:
            continue
        weight = 0.95 if scene.suspicion(workload.name) >= 0.5 or scene.is_recent(service) else 0.55
        for field, fault, value, old in _mismatches(scene, service, workload, _dialled(scene, workload)):
            pointer = "/" + field.replace("ports.", "ports.0.").replace(".", "/")
            repair, undo = (set_field(ref_of(service), pointer, side) for side in (value, old))
            evidence = f"{scene.symptom(workload.name)}. Its Service {fault}."
            yield Hypothesis(target_of(service), field, evidence, repair, undo, weight)


def absent_services(scene: Scene) -> Iterator[Hypothesis]:
    called = {callee for _, callee in scene.calls}
    for each in scene.serving:
        if each.ports and each.name in called and not scene.one("Service", each.name):
            inner = each.ports[0][1]
            ports = f"--tcp={_dialled(scene, each) or inner}:{inner}"
            create = f"kubectl -n {each.ns} create service clusterip {each.name} {ports}"
            select = set_field(f"-n {each.ns} service/{each.name}", "/spec/selector", each.selector)
            evidence = f"{scene.symptom(each.name)}. It has pods and no Service."
            yield Hypothesis(f"{each.ns}/service/{each.name}", None, evidence, together(create, select))


def _dialled(scene: Scene, workload: Workload) -> int:
    """The port that its callers' errors name, or 0."""
    said = re.search(rf"{workload.name}[\w.-]*:(\d+)", " ".join(scene.errors_about(workload.name)))
    return int(said[1]) if said else 0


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
    if service["affinity"] == "ClientIP":
        yield "spec.sessionAffinity", "sends all calls of a client to one pod", "None", "ClientIP"
    if not workload.ports or not service["ports"]:
        return
    (port, inner, protocol), listening = service["ports"][0], workload.ports[0][1]
    if not any(inner in each for each in workload.ports):
        yield (
            "spec.ports.targetPort",
            f"sends to port {inner}, and the pods listen on {listening}",
            listening,
            inner,
        )
    elif all(each[2] != "TCP" for each in service["ports"]):
        yield "spec.ports.protocol", f"carries {protocol}", "TCP", protocol
    elif dialled and scene.is_recent(service) and all(dialled != each[0] for each in service["ports"]):
        yield "spec.ports.port", f"has port {port}, and callers dial {dialled}", dialled, port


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
        if scene.is_recent(ingress):
            yield from _unserved(scene, ingress, [each["path"] for _, each in paths], failing, right)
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


def _unserved(
    scene: Scene, ingress: Json, paths: list[str], failing: list[str], backend: Json
) -> Iterator[Hypothesis]:
    ref, target, own = ref_of(ingress), target_of(ingress), ingress["spec"].get("ingressClassName")
    classes = [each["name"] for each in scene.every("IngressClass")]
    if classes and own not in classes:
        repair = patch(ref, {"spec": {"ingressClassName": classes[0]}})
        yield Hypothesis(target, "spec.ingressClassName", f"No controller serves the class {own}.", repair)
    if lost := sorted({route for route in failing if not route.startswith(tuple(paths))}):
        rules = ({"path": route, "pathType": "Prefix", "backend": backend} for route in lost)
        repair = together(*(set_field(ref, "/spec/rules/0/http/paths/-", rule) for rule in rules))
        evidence = f"Requests for {lost[0]} fail, and the Ingress has no path for them."
        yield Hypothesis(target, "spec.rules.http.paths", evidence, repair, weight=0.9)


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
