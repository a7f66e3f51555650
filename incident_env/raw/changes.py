"""Makes the steps of a fault or of a harmless change. Both go through the API, as any client's would."""

import math
from collections.abc import Iterator
from typing import Any, Literal, TypeVar

from pydantic import BaseModel

from incident_env.catalog.cluster_fault import Blame, Build, Step, Variant, Whose
from incident_env.engine.state import TICK_S
from incident_env.engine.weather import DAY_S
from incident_env.kube import loop
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object, dig, key_of
from incident_env.kube.api.patches import merged
from incident_env.kube.cluster import Cluster
from incident_env.kube.connection import Connection
from incident_env.kube.desired import own_container, workload_named
from incident_env.kube.server.access import ADMINISTRATORS, User
from incident_env.kube.site.habits import habits_of
from incident_env.kube.site.installing import CHANGE_CAUSE
from incident_env.kube.site.services import RESTARTED_AT
from incident_env.kube.software.registry import reference_of
from incident_env.raw import backdating, tampering
from incident_env.raw.answers import Answer, Name, read_name
from incident_env.raw.facts import Facts, NoPlace, alike, settings_holder
from incident_env.raw.places import Place
from incident_env.world.draws import Draws
from incident_env.world.system import Component

LONG_AGO_DAYS = (2.0, 40.0)
UNREAD_FOR_S = 3600.0  # at least

_BY_HAND = ("kubectl-edit", "kubectl-patch", "kubectl-client-side-apply")
# What people write when they have little to say. Faults and harmless changes draw from the same.
_NOTES = (
    "Sync with the chart's defaults",
    "Apply the comments from review",
    "Tidy the manifest",
    "Align with staging",
    "Follow the platform team's checklist",
    "Prepare for next week's traffic",
    "Bump the chart",
    "Small clean-up",
)

When = Literal["long ago", "unread", "now"]
_Model = TypeVar("_Model", bound=BaseModel)


class Change:
    """One variant at one place. Its placeholders are all filled in before any step is made."""

    def __init__(
        self, cluster: Cluster, variant: Variant, place: Place, draws: Draws, onset_s: float = -math.inf
    ) -> None:
        """Its behaviours lie dormant until `onset_s`, when its passing trouble begins too."""
        self._cluster, self._place, self._draws = cluster, place, draws
        self._occasion = tampering.Occasion(place, onset_s, draws)
        self.facts = facts = Facts(cluster, place, variant, draws, onset_s)
        self._steps = [_filled(facts, each) for each in variant.steps]
        self._namespace = cluster.site.packages[place.service].namespace
        self._blamed = [pair for each in variant.causes for pair in self._blame(_filled(facts, each))]
        self.repairs = tuple(facts.filled(each) for each in variant.repairs)
        self.relapse: str = facts.filled(variant.relapse)
        self.symptom = variant.symptom and _filled(facts, variant.symptom)
        self.evidence = [_filled(facts, each) for each in variant.evidence]
        self.rises: str = facts.filled(variant.rises)
        self.excused = tuple(read_name(each, self._namespace) for each in facts.filled(variant.excused))
        self.services = {each for step in self._steps for each in self._whose(step.of)}  # that it touches
        manager = draws.choice((*_BY_HAND, *[habits_of(cluster.scene.system).manager] * 3))
        self._client = Connection(cluster, User("deployer", (ADMINISTRATORS,), manager))

    def make(self, when: When | None = None) -> None:
        """All of its steps, or those of one time."""
        for step in self._steps:
            if when in (None, "unread" if step.unread else "long ago" if step.long_ago else "now"):
                (self._make_long_ago if step.long_ago else self._make)(step)
                loop.settle(self._cluster)

    def carriers(self) -> Iterator[tuple[object, str]]:
        """What it writes. Another change that wrote the same would undo it."""
        for step in self._steps:
            if step.create:
                yield step.create.get("kind"), dig(step.create, "metadata", "name")
            elif step.patch:
                yield from ((step.patch, key) for key in dig(step.to, "data", default=[""]))
            for service in self._whose(step.of):
                yield from ((service, name) for name in step.settings or ["image"] * step.is_release)

    def answers(self) -> tuple[Answer, ...]:
        """With their objects as they are now."""
        return tuple(
            Answer(name, fields, self._cluster.store.get(name.kind, name.key))
            for name, fields in self._blamed
        )

    def _make_long_ago(self, step: Step) -> None:
        cluster, services = self._cluster, self._whose(step.of)
        at_s = -DAY_S * self._draws.between(*LONG_AGO_DAYS)
        if step.unread:
            pods = (run for each in services for run in cluster.seated(each))
            if (
                started_s := max(run.application.started_s for run in pods if run.application)
            ) > -UNREAD_FOR_S:
                raise NoPlace("its pods are too young")
            at_s = self._draws.between(max(started_s, at_s), -UNREAD_FOR_S)
        with cluster.backdated(at_s):
            cluster.settling = True  # Only a workload's own controller may act at that earlier time.
            try:
                self._make(step)
            finally:
                cluster.settling = False
            if step.create and step.create.get("kind") in ("Deployment", "DaemonSet"):
                backdating.let_start(cluster)
        for each in () if step.unread or step.create else services:
            backdating.reread(cluster, each)

    def _make(self, step: Step) -> None:
        cluster, client = self._cluster, self._client
        if step.create:
            kind = kinds.kind_called(str(step.create.get("kind"))) or kinds.POD
            client.create(
                kind,
                dig(step.create, "metadata", "namespace", default=self._namespace),
                {"apiVersion": kind.api_version} | step.create,
            )
        elif step.patch:
            namespace, kind, name = read_name(step.patch, self._namespace)
            client.patch(kind, namespace, name, step.to, "json" if isinstance(step.to, list) else "strategic")
        elif step.delete:
            namespace, kind, name = read_name(step.delete, self._namespace)
            client.delete(kind, namespace, name)
        elif step.wait_s:
            loop.advance(cluster, round(step.wait_s / TICK_S))
        elif step.node:
            tampering.on_node(cluster, step.node, self._draws)
        elif step.build and step.build.image:
            tampering.build(cluster, step.build, self._occasion)
        else:
            for component in self._whose(step.of):
                self._make_at(step, component)

    def _make_at(self, step: Step, component: Component) -> None:
        cluster, draws = self._cluster, self._draws
        if step.behaviour:
            tampering.add_behaviour(cluster, component, step.behaviour, self._occasion)
        elif step.passing:
            tampering.pass_through(cluster, component, step.passing, self._occasion)
        elif step.store:
            tampering.in_store(cluster, component, step.store, draws)
        elif step.poison:
            tampering.poison(cluster, component, step.poison, draws)
        elif step.inside:
            tampering.in_pod(cluster, component, step.inside, draws)
        elif step.build:
            self._release(step, step.build, component)
        elif step.settings is not None:
            self._set(step, step.settings, component)
        elif step.pods:
            self._replace_pods(step, component)
        else:
            self._reconfigure(step, component, self._template_patch(component, step.container, step.pod))

    def _replace_pods(self, step: Step, component: Component) -> None:
        if step.pods == "restart":
            self._roll(
                step, component, {"metadata": {"annotations": {RESTARTED_AT: self._cluster.stamp()}}}, ""
            )
            return
        pods = [run.key for run in self._cluster.seated(component) if run.is_active]
        for key in pods[: 1 if step.pods == "delete one" else None]:
            self._client.delete(kinds.POD, *key)

    def _whose(self, whose: Whose) -> list[Component]:
        service, peer, _ = self._place
        return (
            alike(self._cluster, service)
            if whose == "all"
            else [peer if whose == "peer" and peer else service]
        )

    def _workload(self, component: Component) -> tuple[Kind, Object]:
        if not (workload := workload_named(self._cluster, component)):
            raise NoPlace(f"{component.name} has no workload")
        return kinds.BY_NAME[workload["kind"]], workload

    def _container(self, component: Component) -> Object:
        return own_container(self._cluster, component, self._workload(component)[1]["spec"]["template"])

    def _template_patch(
        self, component: Component, container: Object | None, pod: Object | None = None
    ) -> Object:
        spec = dict(pod or {})
        if container or "containers" in spec:  # The service's own container stays the first.
            spec["containers"] = [
                {"name": self._container(component)["name"]} | (container or {}),
                *spec.get("containers", ()),
            ]
        return {"spec": spec} if spec else {}

    def _roll(self, step: Step, component: Component, template: Object, cause: str) -> None:
        kind, workload = self._workload(component)
        if step.long_ago and not step.workload:
            backdating.amend_template(self._cluster, component, workload, template)
            return
        patch: Object = {"spec": {}} | (step.workload or {})
        if template:
            patch["spec"] = patch["spec"] | {"template": template | patch["spec"].get("template", {})}
        if "template" in patch["spec"] and cause:
            patch["metadata"] = merged(patch.get("metadata"), {"annotations": {CHANGE_CAUSE: cause}})
        if step.redeploy and kind is kinds.DEPLOYMENT:
            self._client.patch(kind, *key_of(workload), {"spec": {"replicas": 0}})
            patch["spec"] = {"replicas": workload["spec"]["replicas"]} | patch["spec"]
        self._client.patch(kind, *key_of(workload), patch)

    def _release(self, step: Step, build: Build, component: Component) -> None:
        made = self._cluster, component, self._container(component)["image"], build, self._occasion
        if step.long_ago:
            cause = f"release {reference_of(made[2]).tag}: {tampering.amend_release(*made)}"
            backdating.amend_history(self._cluster, self._workload(component)[1], made[2], cause)
            return
        name, description = tampering.release(*made)
        self._roll(
            step,
            component,
            self._template_patch(component, {"image": name}),
            f"release {reference_of(name).tag}: {description}",
        )

    def _set(self, step: Step, settings: dict[str, Any], component: Component) -> None:
        """Where the settings are in a ConfigMap, the pods are rolled by a checksum of it, as charts do."""
        kind, holder = settings_holder(self._cluster, component)
        values = {name: None if value is None else str(value) for name, value in settings.items()}
        if kind is not kinds.CONFIG_MAP:
            if step.unread:
                raise NoPlace(f"{component.name} has its settings in its template")
            self._reconfigure(step, component, self._with_variables(component, values))
        elif step.long_ago and not step.unread:
            backdating.amend(self._cluster, kind, holder, {"data": values})
        else:
            self._client.patch(kind, *key_of(holder), {"data": values})
            if not step.unread:
                checksum = {"checksum/config": f"{self._cluster.luck():030x}"}
                self._reconfigure(step, component, {"metadata": {"annotations": checksum}})

    def _reconfigure(self, step: Step, component: Component, template: Object) -> None:
        self._roll(step, component, template, f"config change: {self._draws.choice(_NOTES)}")

    def _with_variables(self, component: Component, values: dict[str, str | None]) -> Object:
        names = [each["name"] for each in self._container(component).get("env", ())]
        for name in values:  # A new one goes anywhere, or its place would give it away.
            if name not in names:
                names.insert(len(name) % (len(names) + 1), name)
        kept = [{"name": name} for name in names if values.get(name, "") is not None]
        variables = [
            {"name": name} | ({"$patch": "delete"} if value is None else {"value": value, "valueFrom": None})
            for name, value in values.items()
        ]
        return self._template_patch(component, {"env": variables, "$setElementOrder/env": kept})

    def _blame(self, blame: Blame) -> list[tuple[Name, tuple[str, ...]]]:
        fields = (blame.field,) if isinstance(blame.field, str) else tuple(blame.field)
        if blame.object and not blame.setting:
            return [(read_name(blame.object, self._namespace), fields)]
        blamed = []
        for component in self._whose(blame.of):
            kind, whole = (
                settings_holder(self._cluster, component) if blame.setting else self._workload(component)
            )
            container = f"spec.template.spec.containers.{self._container(component)['name']}"
            own = (
                (f"data.{blame.setting}" if kind is kinds.CONFIG_MAP else f"{container}.env.{blame.setting}",)
                if blame.setting
                else fields
            )
            blamed.append((Name.of(kind, whole), tuple(_in_full(each, container) for each in own)))
        return blamed


def _in_full(field: str, container: str) -> str:
    """In a workload, `pod.` and `container.` stand for the paths to those."""
    start, _, rest = field.partition(".")
    return {"pod": f"spec.template.spec.{rest}", "container": f"{container}.{rest}"}.get(start, field)


def _filled(facts: Facts, model: _Model) -> _Model:
    update = {}
    for name in sorted(model.model_fields_set | {"name"} & type(model).model_fields.keys()):
        value = getattr(model, name)
        update[name] = _filled(facts, value) if isinstance(value, BaseModel) else facts.filled(value)
    return model.model_copy(update=update)
