"""The objects that a site writes for one service. They have their defaults, as the server keeps them."""

from collections.abc import Iterator
from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, with_metadata
from incident_env.kube.api.quantities import cpu_text, memory_text
from incident_env.kube.cluster import Cluster
from incident_env.kube.network.certificates import encoded
from incident_env.kube.scheduler.filters import PREFERRED
from incident_env.kube.server.admission.defaults import NOT_READY, UNREACHABLE
from incident_env.kube.site.applications import password_of, settings_of, site_trait, user_of
from incident_env.kube.site.controls import MANAGED_KAFKA, reads_managed_kafka, shed_annotation
from incident_env.kube.site.habits import flags_name, habits_of
from incident_env.kube.site.platform import HOSTNAME
from incident_env.kube.software.settings import FLAGS
from incident_env.kube.software.stores import DATA_FOLDERS, WITH_ACCOUNTS
from incident_env.world.names import mark
from incident_env.world.system import Component

_POD = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
# An assisted task's incident lasts until someone acts, so its pods do not leave a lost node by themselves.
_STAYING = [{"key": key, "operator": "Exists", "effect": "NoExecute"} for key in (NOT_READY, UNREACHABLE)]
# Nor does a restart free a service that keeps to that node, until the node has been cordoned.
_RETURNING = [{"key": UNREACHABLE, "operator": "Exists", "effect": "NoSchedule"}]


class Version(NamedTuple):
    """Of a service, by the numbers that the physics knows."""

    release: int
    config: int


def preference_for(node: str) -> Object:
    """The affinity of a service whose pods keep to one node."""
    preference = {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": [node]}]}
    return {"nodeAffinity": {PREFERRED: [{"weight": 100, "preference": preference}]}}


def credentials_name(store: Component) -> str:
    return f"{store.name}-credentials"


def config_name(cluster: Cluster, component: Component, config: int) -> str:
    return f"{component.name}-config-v{2 + (mark(cluster.scene.key, component.name) >> 28) % 40 + config}"


class Manifests:
    """`production` is for a raw task: stores keep volumes, probes go deeper, and rollouts take turns."""

    def __init__(
        self, cluster: Cluster, component: Component, *, production: bool, pinned_to: str = ""
    ) -> None:
        scene = cluster.scene
        self._cluster, self._component = cluster, component
        self._production, self._pinned_to = production, pinned_to
        self._application = cluster.applications[component.index]
        self._package = cluster.site.packages[component]
        self._habits, self._is_front = habits_of(scene.system), component is cluster.ingress
        self._settings = {"LOG_LEVEL": "info"} if self._is_front else settings_of(scene, self._application)
        if not production and reads_managed_kafka(component):
            self._settings["KAFKA_BOOTSTRAP_SERVERS"] = MANAGED_KAFKA
        self._inline = production and site_trait(scene, component, "inline") < self._habits.inline
        self.labels = {cluster.site.conventions.selector: component.name}
        self.kind = (
            kinds.STATEFUL_SET if production and component.spec.runtime in DATA_FOLDERS else kinds.DEPLOYMENT
        )
        self._container = self._own_container()

    def config_map(self, config: int) -> Object | None:
        data = self._settings | dict([self._application.profiles[config]])
        return (
            None
            if self._inline
            else self._named(config_name(self._cluster, self._component, config)) | {"data": data}
        )

    def template(self, version: Version) -> Object:
        name = config_name(self._cluster, self._component, version.config)
        profile = self._application.profiles[version.config]
        container: Object = {
            "name": self._component.name,
            "image": f"{self._package.image}:{self._application.tags[version.release]}",
        } | self._container
        if self._inline:
            plain = [{"name": key, "value": value} for key, value in (*self._settings.items(), profile)]
            container["env"] = plain + container.get("env", [])
        else:
            container["envFrom"] = [{"configMapRef": {"name": name}}]
        spec: Object = {"containers": [container], **_POD}
        if self._pinned_to:
            spec["affinity"] = preference_for(self._pinned_to)
        if not self._production:
            spec["tolerations"] = _STAYING + _RETURNING * bool(self._pinned_to)
            if self.has_claim:
                spec["volumes"] = [
                    {"name": "data", "persistentVolumeClaim": {"claimName": self._component.name}}
                ]
        elif self._has_flags:
            flags = flags_name(self._cluster.scene.system, self._component)
            spec["volumes"] = [{"name": "flags", "configMap": {"name": flags, "defaultMode": 420}}]
            spec["imagePullSecrets"] = [{"name": self._habits.pull_secret}]
        return {"metadata": {"labels": self.labels}, "spec": spec}

    def workload(self, template: Object, replicas: int) -> Object:
        spec = {
            "replicas": replicas,
            "revisionHistoryLimit": 10,
            "selector": {"matchLabels": self.labels},
            "template": template,
        }
        if self.kind is kinds.DEPLOYMENT:
            bounds = (
                {"maxSurge": "25%", "maxUnavailable": "25%"}
                if self._production
                else {"maxSurge": "100%", "maxUnavailable": 0}
            )
            spec |= {
                "progressDeadlineSeconds": 600,
                "strategy": {"type": "RollingUpdate", "rollingUpdate": bounds},
            }
        else:
            claim = {
                "accessModes": ["ReadWriteOnce"],
                "resources": {"requests": {"storage": "20Gi"}},
                "volumeMode": "Filesystem",
            }
            spec |= {
                "serviceName": self._component.name,
                "podManagementPolicy": "OrderedReady",
                "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
                "updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 0}},
                "volumeClaimTemplates": [
                    {
                        "apiVersion": "v1",
                        "kind": kinds.CLAIM.name,
                        "metadata": {"name": "data"},
                        "spec": claim,
                        "status": {"phase": "Pending"},
                    }
                ],
            }
        return self._named(self._component.name) | {"spec": spec}

    def service(self) -> Object:
        port, is_entry = self._package.port, any(each.is_entry for each in self._component.endpoints)
        name = "http" if self._package.speaks_http else self._component.spec.runtime
        spec: Object = {
            "type": "ClusterIP",
            "selector": self.labels,
            "sessionAffinity": "None",
            "internalTrafficPolicy": "Cluster",
        }
        if is_entry:
            spec |= {
                "type": "LoadBalancer",
                "externalTrafficPolicy": "Cluster",
                "allocateLoadBalancerNodePorts": True,
            }
        whole = self._named(self._component.name)
        if shed := self._cluster.scene.service(self._component, "spec", Spec.SHED):
            whole = with_metadata(whole, annotations=shed_annotation(shed))
        return whole | {
            "spec": spec | {"ports": [{"name": name, "port": port, "targetPort": port, "protocol": "TCP"}]}
        }

    def others(self) -> Iterator[tuple[Kind, Object]]:
        """Those that its pods do not need."""
        component, scene = self._component, self._cluster.scene
        if target := scene.service(component, "spec", Spec.AUTOSCALE_CPU):
            fewest, most = (
                int(scene.service(component, "spec", each))
                for each in (Spec.AUTOSCALE_MIN, Spec.AUTOSCALE_MAX)
            )
            aim = {
                "type": "Utilization",
                "averageUtilization": max(
                    round(100 * target * component.spec.cpu / self._package.cpu_request), 1
                ),
            }
            reference = {"apiVersion": self.kind.api_version, "kind": self.kind.name, "name": component.name}
            spec = {"scaleTargetRef": reference, "minReplicas": fewest, "maxReplicas": most}
            yield (
                kinds.AUTOSCALER,
                self._named(component.name)
                | {
                    "spec": spec
                    | {"metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": aim}}]}
                },
            )
        if self._production and component.spec.replicas > 2:
            yield (
                kinds.BUDGET,
                self._named(component.name)
                | {"spec": {"maxUnavailable": 1, "selector": {"matchLabels": self.labels}}},
            )
        if (
            self.kind is kinds.STATEFUL_SET
            and component.clients
            and site_trait(scene, component, "fenced") < 0.5
        ):
            selector = self._cluster.site.conventions.selector
            callers = {
                "matchExpressions": [
                    {"key": selector, "operator": "In", "values": [each.name for each in component.clients]}
                ]
            }
            rule = {
                "from": [{"namespaceSelector": {}, "podSelector": callers}],
                "ports": [{"port": self._package.port, "protocol": "TCP"}],
            }
            spec = {
                "podSelector": {"matchLabels": self.labels},
                "policyTypes": ["Ingress"],
                "ingress": [rule],
            }
            yield kinds.NETWORK_POLICY, self._named(f"{component.name}-clients") | {"spec": spec}

    def credentials(self) -> Iterator[Object]:
        """For a store, a Secret in each namespace that has a client of it."""
        component, packages = self._component, self._cluster.site.packages
        data = {
            "username": encoded(user_of(component)),
            "password": encoded(password_of(self._cluster.scene, component)),
        }
        for namespace in dict.fromkeys(packages[each].namespace for each in (component, *component.clients)):
            if component.spec.runtime in WITH_ACCOUNTS:
                yield {
                    "metadata": {
                        "name": credentials_name(component),
                        "namespace": namespace,
                        "labels": self.labels,
                    },
                    "type": "Opaque",
                    "data": data,
                }

    @property
    def has_claim(self) -> bool:
        """Whether all of its pods share one, as those of an assisted task's database do."""
        return not self._production and self._component.spec.kind == "database"

    @property
    def _has_flags(self) -> bool:
        return self._package.speaks_http and self._package.namespace == self._cluster.site.namespace

    def _named(self, name: str) -> Object:
        return {"metadata": {"name": name, "namespace": self._package.namespace, "labels": self.labels}}

    def _own_container(self) -> Object:
        """All but its image and its settings."""
        package, service, component = self._package, self._component.spec, self._component
        container: Object = {
            key: value for key, value in (("command", package.command), ("args", package.args)) if value
        }
        container["ports"] = [
            {
                "name": "http" if package.speaks_http else service.runtime,
                "containerPort": package.port,
                "protocol": "TCP",
            }
        ]
        secrets = [
            {
                "name": peer.password,
                "valueFrom": {"secretKeyRef": {"name": credentials_name(peer.component), "key": "password"}},
            }
            for peer in self._application.peers
            if peer.password
        ]
        if secrets:
            container["env"] = secrets
        cores, memory_mb = (
            self._cluster.scene.service(component, "spec", each) for each in (Spec.CPU_CORES, Spec.MEMORY_MB)
        )
        container["resources"] = {
            "limits": {"cpu": cpu_text(max(cores, 0.001)), "memory": memory_text(memory_mb)},
            "requests": {
                "cpu": cpu_text(max(package.cpu_request, 0.001)),
                "memory": memory_text(package.memory_request_mb),
            },
        }
        if self.kind is kinds.STATEFUL_SET or self.has_claim:
            folder = DATA_FOLDERS.get(service.runtime, "/var/lib/data")
            container["volumeMounts"] = [{"name": "data", "mountPath": folder}]
        elif self._production and self._has_flags:
            container["volumeMounts"] = [{"name": "flags", "mountPath": FLAGS, "readOnly": True}]
        pull = "Always" if self._production and self._has_flags else "IfNotPresent"
        return container | self._probes() | _CONTAINER | {"imagePullPolicy": pull}

    def _probes(self) -> Object:
        package, application = self._package, self._application
        habit = package.probe

        def probe(path: str, period_s: int, failures: int, delay_s: int) -> Object:
            http = {"httpGet": {"path": path, "port": package.port, "scheme": "HTTP"}}
            timing = {
                "timeoutSeconds": habit.timeout_s,
                "periodSeconds": period_s,
                "successThreshold": 1,
                "failureThreshold": failures,
            }
            return (
                (http if package.speaks_http else {"tcpSocket": {"port": package.port}})
                | ({"initialDelaySeconds": delay_s} if delay_s else {})
                | timing
            )

        usual = habit.period_s, habit.failures, habit.initial_delay_s
        return {
            "startupProbe": probe(
                application.live_path,
                5,
                6 + int(self._component.spec.start_s * 2 / 5),
                int(self._component.spec.start_s),
            ),
            "livenessProbe": probe(application.live_path, *usual),
            "readinessProbe": probe(application.ready_path, *usual),
        }
