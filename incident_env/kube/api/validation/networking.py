"""Ingresses and network policies."""

from ipaddress import ip_network

from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import names
from incident_env.kube.api.validation.causes import Causes, members
from incident_env.kube.api.validation.metadata import check_selector


def check_ingress(causes: Causes, ingress: Object, old: Object | None) -> None:
    spec = ingress["spec"]
    if "defaultBackend" in spec:
        _check_backend(causes, spec["defaultBackend"], "spec.defaultBackend")
    elif "rules" not in spec:
        causes.invalid("spec", None, "either `defaultBackend` or `rules` must be specified")
    for rule, path in members(spec, "rules", "spec"):
        _check_rule(causes, rule, path)
    for tls, path in members(spec, "tls", "spec"):
        for host, at in members(tls, "hosts", path):
            causes.form(at, host, names.wildcard_subdomain if "*" in host else names.subdomain)
        causes.optional_form(tls, "secretName", path, names.subdomain)
    causes.optional_form(spec, "ingressClassName", "spec", names.subdomain)


def _check_rule(causes: Causes, rule: Object, path: str) -> None:
    if host := rule.get("host"):
        if not names.ip(host):
            causes.invalid(f"{path}.host", host, "must be a DNS name, not an IP address")
        causes.form(f"{path}.host", host, names.wildcard_subdomain if "*" in host else names.subdomain)
    if "http" in rule:
        causes.present(rule["http"], f"{path}.http", "paths")
        for route, at in members(rule["http"], "paths", f"{path}.http"):
            _check_route(causes, route, at)


def _check_route(causes: Causes, route: Object, path: str) -> None:
    if "pathType" not in route:
        causes.required(f"{path}.pathType", "pathType must be specified")
        return
    causes.choice(f"{path}.pathType", route["pathType"], ("Exact", "ImplementationSpecific", "Prefix"))
    text, is_strict = route.get("path", ""), route["pathType"] in ("Exact", "Prefix")
    if not text.startswith("/") and (is_strict or (text and route["pathType"] == "ImplementationSpecific")):
        causes.invalid(f"{path}.path", text, "must be an absolute path")
    faults = [f"must not contain '{part}'" for part in ("//", "/./", "/../", "%2f", "%2F") if part in text]
    faults += [f"cannot end with '{end}'" for end in ("/..", "/.") if text.endswith(end)]
    for fault in faults if is_strict else ():
        causes.invalid(f"{path}.path", text, fault)
    _check_backend(causes, route["backend"], f"{path}.backend")


def _check_backend(causes: Causes, backend: Object, path: str) -> None:
    if len(backend) != 1:
        detail = (
            "cannot set both resource and service backends"
            if backend
            else "resource or service backend is required"
        )
        causes.invalid(path, "", detail)
    elif "resource" in backend:
        for field in ("kind", "name"):
            causes.needed_form(f"{path}.resource.{field}", backend["resource"][field], names.path_segment)
    else:
        causes.needed_form(f"{path}.service.name", backend["service"]["name"], names.service_name)
        port = backend["service"]["port"]
        if len(port) > 1:
            causes.invalid(path, "", "cannot set both port name & port number")
        elif not port:
            causes.required(path, "port name or number is required")
        else:
            ((field, value),) = port.items()
            causes.port(f"{path}.service.port.{field}", value)


def check_ingress_class(causes: Causes, whole: Object, old: Object | None) -> None:
    causes.needed_form("spec.controller", whole["spec"].get("controller"), names.domain_path)
    if parameters := whole["spec"].get("parameters"):
        for field in ("kind", "name"):
            causes.needed_form(f"spec.parameters.{field}", parameters[field], names.path_segment)
        causes.optional_form(parameters, "apiGroup", "spec.parameters", names.subdomain)
        causes.optional_choice(parameters, "scope", "spec.parameters", ("Cluster", "Namespace"))
    if old:
        causes.immutable(whole["spec"], old["spec"], "spec", "controller")


def check_network_policy(causes: Causes, policy: Object, old: Object | None) -> None:
    spec = policy["spec"]
    check_selector(causes, spec["podSelector"], "spec.podSelector")
    for direction, peers in (("ingress", "from"), ("egress", "to")):
        for rule, path in members(spec, direction, "spec"):
            for port, at in members(rule, "ports", path):
                _check_policy_port(causes, port, at)
            for peer, at in members(rule, peers, path):
                _check_peer(causes, peer, at)
    if len(spec["policyTypes"]) > 2:
        causes.invalid("spec.policyTypes", spec["policyTypes"], "may not specify more than two policyTypes")
        return
    for direction, at in members(spec, "policyTypes", "spec"):
        causes.choice(at, direction, ("Ingress", "Egress"))


def _check_policy_port(causes: Causes, port: Object, path: str) -> None:
    causes.choice(f"{path}.protocol", port["protocol"], ("TCP", "UDP", "SCTP"))
    first, last = port.get("port"), port.get("endPort")
    if first is not None:
        causes.port(f"{path}.port", first)
    if last is None:
        return
    if not isinstance(first, int):
        causes.invalid(
            f"{path}.endPort",
            last,
            f"may not be specified when `port` is {'not specified' if first is None else 'non-numeric'}",
        )
        return
    if last < first:
        causes.invalid(f"{path}.endPort", first, "must be greater than or equal to `port`")
    causes.port(f"{path}.endPort", last)


def _check_peer(causes: Causes, peer: Object, path: str) -> None:
    for field in ("podSelector", "namespaceSelector"):
        check_selector(causes, peer.get(field), f"{path}.{field}")
    if not peer:
        causes.required(path, "must specify a peer")
    elif "ipBlock" in peer:
        _check_block(causes, peer["ipBlock"], f"{path}.ipBlock")
        if len(peer) > 1:
            causes.forbidden(path, "may not specify both ipBlock and another peer")


def _check_block(causes: Causes, block: Object, path: str) -> None:
    causes.needed_form(f"{path}.cidr", block["cidr"], names.cidr)
    if names.cidr(block["cidr"]):
        return
    outer = ip_network(block["cidr"], strict=False)
    for text, at in members(block, "except", path):
        if names.cidr(text):
            causes.form(at, text, names.cidr)
        elif (
            inner := ip_network(text, strict=False)
        ).network_address not in outer or inner.prefixlen <= outer.prefixlen:
            causes.invalid(at, text, "must be a strict subset of `cidr`")
