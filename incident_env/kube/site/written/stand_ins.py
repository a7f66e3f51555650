"""What a user's objects refer to and do not hold, since their own cluster had it already."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from incident_env.catalog.importing.secrets import placeholder_for
from incident_env.kube.api import kinds
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Key, Object, annotations_of, dig, key_of, namespace_of, with_spec
from incident_env.kube.api.selectors import node_terms_match
from incident_env.kube.controllers.volumes import PROVISIONER, ZONE, claims_of
from incident_env.kube.network.certificates import encoded
from incident_env.kube.network.ingresses import CONTROLLER
from incident_env.kube.server.admission.defaults import ROOT_CERTIFICATE
from incident_env.kube.site import platform

Objects = dict[tuple[Kind, Key], Object]

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_NODE_LABELS = {
    "kubernetes.io/arch": "amd64",
    "kubernetes.io/os": "linux",
    "platform.example/pool": "general",
}
_EACH_NODES_OWN = (platform.HOSTNAME, ZONE, platform.CONTROL_PLANE)
_REFERENCES = {
    **dict.fromkeys(("configMap", "configMapRef", "configMapKeyRef"), kinds.CONFIG_MAP),
    **dict.fromkeys(("secret", "secretRef", "secretKeyRef"), kinds.SECRET),
}
_BODIES: dict[Kind, Object] = {
    kinds.CLAIM: {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}}},
    kinds.STORAGE_CLASS: {"provisioner": PROVISIONER, "volumeBindingMode": "WaitForFirstConsumer"},
    kinds.INGRESS_CLASS: {"spec": {"controller": CONTROLLER}},
    kinds.PRIORITY_CLASS: {"value": 1000},
}


class StandIns:
    """It adds to the objects that it is given, and to the notes."""

    def __init__(self, objects: Objects, notes: list[str]) -> None:
        self._objects, self._notes = objects, notes
        self._supplied: list[str] = []
        self.node_labels: dict[str, str] = {}
        self._given = {
            (kind, key_of(whole))
            for name in ("platform", "production")
            for kind, whole in platform.manifests(name)
        }

    def supply(self, kind: Kind, key: Key, body: Object | None = None) -> None:
        """Unless it is there."""
        always = (kind, key[1]) in ((kinds.SERVICE_ACCOUNT, "default"), (kinds.CONFIG_MAP, ROOT_CERTIFICATE))
        if key[1] and not always and (kind, key) not in self._objects and (kind, key) not in self._given:
            metadata = {"name": key[1]} | ({"namespace": key[0]} if key[0] else {})
            self._objects[kind, key] = defaulted(
                kind, {"metadata": metadata} | (body or _BODIES.get(kind, {}))
            )
            self._supplied.append(f"the {kind.name} {key[1]}")

    def for_pods(self, workload: Object) -> None:
        namespace, spec = namespace_of(workload), workload["spec"]["template"]["spec"]
        self.supply(kinds.SERVICE_ACCOUNT, (namespace, spec.get("serviceAccountName", "")))
        self.supply(kinds.PRIORITY_CLASS, ("", spec.get("priorityClassName", "")))
        for name in _claims_of(workload):
            self.supply(kinds.CLAIM, (namespace, name))
        for claim in workload["spec"].get("volumeClaimTemplates", ()):
            self.supply(kinds.STORAGE_CLASS, ("", claim["spec"].get("storageClassName", "")))
        login = {"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": encoded("{}")}}
        for secret in spec.get("imagePullSecrets", ()):
            self.supply(kinds.SECRET, (namespace, secret.get("name", "")), login)
        for kind, reference in _references(spec):
            key = namespace, str(reference.get("name", reference.get("secretName", "")))
            self.supply(kind, key)
            self._add_keys(
                kind, key, [each["key"] for each in (reference, *reference.get("items", ())) if "key" in each]
            )
        self._label_nodes(workload, spec)

    def for_the_rest(self, workloads: Iterable[tuple[Object, int]]) -> None:
        """Each workload comes with the number of its pods."""
        pods: Counter[Key] = Counter()
        for workload, replicas in workloads:
            pods.update({(namespace_of(workload), name): replicas for name in _claims_of(workload)})
        for (kind, key), whole in list(self._objects.items()):
            if kind is kinds.CLAIM:
                self.supply(kinds.STORAGE_CLASS, ("", whole["spec"].get("storageClassName", "")))
                if pods[key] > 1 and not {"ReadWriteMany", "ReadOnlyMany"} & {*whole["spec"]["accessModes"]}:
                    self._objects[kind, key] = with_spec(whole, accessModes=["ReadWriteMany"])
                    self._notes.append(f"Several pods mount the claim {key[1]}, so it is ReadWriteMany here.")
            elif kind is kinds.INGRESS:
                name = whole["spec"].get(
                    "ingressClassName", annotations_of(whole).get("kubernetes.io/ingress.class")
                )
                self.supply(kinds.INGRESS_CLASS, ("", name or ""))
                for each in whole["spec"].get("tls", ()):
                    self.supply(
                        kinds.SECRET, (key[0], each.get("secretName", "")), {"type": "kubernetes.io/tls"}
                    )
            elif kind is kinds.STORAGE_CLASS and whole["provisioner"] != PROVISIONER:
                self._objects[kind, key] = whole | {"provisioner": PROVISIONER}
                self._supplied.append(f"the provisioner of the StorageClass {key[1]}")
            elif kind is kinds.INGRESS_CLASS and whole["spec"]["controller"] != CONTROLLER:
                self._objects[kind, key] = with_spec(whole, controller=CONTROLLER)
                self._supplied.append(f"the controller of the IngressClass {key[1]}")

    def report(self) -> None:
        if self._supplied:
            self._notes.append(
                f"The manifests lack these, so the cluster has stand-ins: {', '.join(self._supplied)}."
            )

    def _add_keys(self, kind: Kind, key: Key, names: list[str]) -> None:
        whole = self._objects.get((kind, key))
        for name in names if whole else ():
            whole = self._objects[kind, key]
            if name not in whole.get("data", ()) and name not in whole.get("binaryData", ()):
                value = encoded(placeholder_for(name)) if kind is kinds.SECRET else "stand-in"
                self._objects[kind, key] = whole | {"data": whole.get("data", {}) | {name: value}}
                self._supplied.append(f"the key {name} of {key[1]}")

    def _label_nodes(self, workload: Object, spec: Object) -> None:
        """All workers get the same labels. A pod that asks for others does without."""
        affinity = dig(spec, "affinity", "nodeAffinity", default={})
        terms = dig(affinity, _REQUIRED, "nodeSelectorTerms", default=())
        wanted = {
            each["key"]: each.get("values", ["true"])[0]
            for term in terms[:1]
            for each in term.get("matchExpressions", ())
            if each["operator"] in ("In", "Exists")
        } | spec.get("nodeSelector", {})
        for key, value in wanted.items():
            if key not in (*_NODE_LABELS, *_EACH_NODES_OWN, *self.node_labels):
                self.node_labels[key] = value
                self._supplied.append(f"the node label {key}={value}")
        labels, dropped = _NODE_LABELS | self.node_labels, []
        for key, value in list(spec.get("nodeSelector", {}).items()):
            if labels.get(key) != value:
                del spec["nodeSelector"][key]
                dropped.append(f"nodeSelector {key}={value}")
        if terms and not node_terms_match(terms, labels, ""):
            del affinity[_REQUIRED]
            dropped.append("required nodeAffinity")
        if dropped:
            self._notes.append(
                f"No node here can meet it, so {key_of(workload)[1]} lacks its {' and '.join(dropped)}."
            )


def _claims_of(workload: Object) -> list[str]:
    """But for those that it makes for itself."""
    spec = workload["spec"]["template"]["spec"]
    made = {each["metadata"]["name"] for each in workload["spec"].get("volumeClaimTemplates", ())}
    return claims_of(
        spec | {"volumes": [each for each in spec.get("volumes", ()) if each["name"] not in made]}
    )


def _references(part: Any) -> Iterator[tuple[Kind, Object]]:
    """To the ConfigMaps and Secrets that a pod cannot start without."""
    for key, value in part.items() if isinstance(part, dict) else enumerate(part):
        if key in _REFERENCES and isinstance(value, dict):
            if not value.get("optional"):
                yield _REFERENCES[key], value
        elif isinstance(value, dict | list):
            yield from _references(value)
