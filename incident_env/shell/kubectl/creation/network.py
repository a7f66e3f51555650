"""Services and ingresses, and `kubectl expose`."""

import re

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, labels_of
from incident_env.shell.kubectl.creation.drafts import (
    assignments,
    create,
    draft_of,
    filled,
    number_or_name,
    submit,
    the_name,
)
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.setting import pod_spec
from incident_env.shell.kubectl.targets import Target, asked_for, fetch

EXPOSE_FLAGS = (
    "filename/f= port= target-port= protocol= name= type= selector= labels/l= cluster-ip= external-ip= "
    "session-affinity="
)

_RULE = re.compile(r"([\w*.-]*)(/[^=]*)=([\w-]+):([\w-]+)(,tls(?:=([\w.-]*))?)?")
_UNBALANCED: Object = {"status": {"loadBalancer": {}}}


def service(service_type: str, run: Invocation) -> None:
    labels, ports = {"app": the_name(run)}, []
    for each in run.listed("tcp"):
        port, _, target = each.partition(":")
        numbers = {"port": number_or_name(port), "targetPort": number_or_name(target or port)}
        ports.append(
            filled(
                name=each.replace(":", "-"), protocol="TCP", nodePort=run.number("node-port", 0), **numbers
            )
        )
    if not ports and run.text("clusterip") != "None" and service_type != "ExternalName":
        raise Failure("at least one tcp port specifier must be provided")
    spec = filled(type=service_type, selector=labels, ports=ports, clusterIP=run.text("clusterip"))
    spec |= filled(externalName=run.required("external-name") if service_type == "ExternalName" else "")
    create(run, kinds.SERVICE, {"spec": spec} | _UNBALANCED, f"{service_type} service:", labels=labels)


def expose(run: Invocation) -> None:
    given = assignments(run.listed("selector"), "selector")
    run.values.pop("selector", None)  # here it is the service's, and does not choose what to expose
    for target in fetch(run, asked_for(run, run.words)):
        spec = filled(
            selector=given or _selector(target),
            ports=_ports(run, target),
            type=run.text("type"),
            clusterIP=run.text("cluster-ip"),
            externalIPs=run.every("external-ip"),
            sessionAffinity=run.text("session-affinity"),
        )
        labels = assignments(run.listed("labels"), "label") or dict(labels_of(target.whole))
        name = run.text("name", target.name[:63])
        submit(
            run,
            kinds.SERVICE,
            draft_of(run, kinds.SERVICE, name, {"spec": spec} | _UNBALANCED, labels=labels),
            "exposed",
        )


def _selector(target: Target) -> Object:
    selector: Object = target.whole.get("spec", {}).get("selector", {})
    if target.kind in (kinds.DEPLOYMENT, kinds.REPLICA_SET):
        selector = {} if selector.get("matchExpressions") else selector["matchLabels"]
    elif target.kind is kinds.POD:
        selector = dict(labels_of(target.whole))
    elif target.kind is not kinds.SERVICE:
        raise Failure(f"cannot expose a {f'{target.kind.name}.{target.kind.group}'.rstrip('.')}")
    if not selector:
        raise Failure(f"couldn't retrieve selectors via --selector flag or introspection of {target}")
    return selector


def _ports(run: Invocation, target: Target) -> list[Object]:
    if target.kind is kinds.SERVICE:
        known = [(each["port"], each["protocol"]) for each in target.whole["spec"].get("ports", ())]
    else:
        declared = (port for each in pod_spec(target)["containers"] for port in each.get("ports", ()))
        known = [(port["containerPort"], port["protocol"]) for port in declared]
    if run.text("port"):
        known = [(run.number("port"), dict(known).get(run.number("port"), "TCP"))]
    if not known and run.text("cluster-ip") != "None":
        raise Failure("couldn't find port via --port flag or introspection")
    return [
        filled(
            name=f"port-{place}" * (len(known) > 1),
            port=port,
            protocol=run.text("protocol", protocol),
            targetPort=number_or_name(run.text("target-port")) or port,
        )
        for place, (port, protocol) in enumerate(known, 1)
    ]


def _backend(name: str, port: str) -> Object:
    value = number_or_name(port)
    return {"service": {"name": name, "port": {"number" if isinstance(value, int) else "name": value}}}


def ingress(run: Invocation) -> None:
    if not run.has("rule", "default-backend"):
        raise Failure(
            "not enough information provided: every ingress has to either specify a default-backend or a rule"
        )
    paths: dict[str, list[Object]] = {}
    secured: dict[str, list[str]] = {}
    for rule in run.every("rule"):
        if not (match := _RULE.fullmatch(rule)):
            raise Failure(
                f"rule {rule} is invalid and should be in format host/path=svcname:svcport[,tls[=secret]]"
            )
        host, path, name, port, tls, secret = match.groups()
        matching = {"path": path.removesuffix("*"), "pathType": "Prefix" if path.endswith("*") else "Exact"}
        paths.setdefault(host, []).append(matching | {"backend": _backend(name, port)})
        if tls:
            secured.setdefault(secret or "", []).extend([host] * bool(host))
    spec = filled(
        ingressClassName=run.text("class"),
        defaultBackend=run.has("default-backend")
        and _backend(*run.text("default-backend").partition(":")[::2]),
        rules=[filled(host=host, http={"paths": each}) for host, each in paths.items()],
        tls=[filled(hosts=[*dict.fromkeys(hosts)], secretName=secret) for secret, hosts in secured.items()],
    )
    annotations = assignments(run.every("annotation"), "annotation")
    create(run, kinds.INGRESS, {"spec": spec} | _UNBALANCED, "ingress:", annotations=annotations)
