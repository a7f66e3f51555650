"""The writes that a sequence is made of. Each can be sent through any `Client`.

Wherever `NS` stands in a write, the sequence's namespace takes its place. That is how its nodes, volumes and
classes get names of their own. Every pod is kept to the sequence's pool of three nodes.
"""

import json
import re
from typing import NamedTuple

from incident_env.kube.api.kinds import BY_NAME, DEPLOYMENT, POD, REPLICA_SET
from incident_env.kube.api.objects import annotations_of, dig, name_of
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import Access
from incident_env.kube.server.support import POD_SPECS

POOL = "example.com/pool"
SHARED = "shared"  # the pool of the sequences that neither change nodes nor fill them
REVISION = "deployment.kubernetes.io/revision"


class Sequence(NamedTuple):
    name: str
    steps: list  # Each is a write, or a list of writes with no settling between them.
    own_nodes: bool = False
    exact: bool = False  # Only one placement is right, so the nodes of pods are compared too.
    step_s: int = 120  # that pass in our cluster after each step
    slow_s: int = 0  # for which the real one may wait on a timer of its own


class Sender:
    def __init__(self, client, namespace, pool):
        self.client, self.namespace, self.pool = client, namespace, pool

    def send(self, step):
        """Gives the answer to each of its writes: a refusal, or what a question was answered with."""
        return [self._answer(*each) for each in (step if isinstance(step, list) else [step])]

    def _answer(self, verb, *arguments):
        arguments = json.loads(re.sub(r"\bNS\b", self.namespace, json.dumps(arguments)))
        try:
            answer = getattr(self, verb)(*arguments)
        except ApiError as refusal:
            return f"{refusal.code} {refusal.reason}: {refusal.message}"
        return answer if isinstance(answer, bool) else "done"

    def create(self, manifest):
        kind = BY_NAME[manifest["kind"]]
        if kind in POD_SPECS:
            change = {"nodeSelector": {POOL: self.pool}}
            for field in reversed(POD_SPECS[kind].split(".")):
                change = {field: change}
            manifest = merged(manifest, change)
        self.client.create(kind, self.namespace, {"apiVersion": kind.api_version} | manifest)

    def create_owned(self, manifest, owners):
        found = [self.client.get(BY_NAME[kind], self.namespace, name) for kind, name in owners]
        references = [
            {key: (each | each["metadata"])[key] for key in ("apiVersion", "kind", "name", "uid")}
            | {"blockOwnerDeletion": blocks}
            for each in found
            for blocks in [name_of(each) != "lax"]
        ]
        self.create(merged(manifest, {"metadata": {"ownerReferences": references}}))

    def patch(self, kind, name, change, how="strategic"):
        self.client.patch(BY_NAME[kind], self.namespace, name, change, how)

    def delete(self, kind, name, propagation="Background"):
        self.client.delete(BY_NAME[kind], self.namespace, name, None, propagation)

    def replace_stale(self, kind, name):
        old = self.client.get(BY_NAME[kind], self.namespace, name)
        self.patch(kind, name, {"metadata": {"labels": {"edited": "first"}}})
        self.client.replace(BY_NAME[kind], self.namespace, name, merged(old, {"metadata": {"labels": {}}}))

    def undo(self, name):
        sets = self.client.select(REPLICA_SET, self.namespace, f"app={name}")
        for earlier in sorted(sets, key=lambda each: int(annotations_of(each).get(REVISION, 0)))[-2:-1]:
            template = merged(
                earlier["spec"]["template"], {"metadata": {"labels": {"pod-template-hash": None}}}
            )
            change = [{"op": "replace", "path": "/spec/template", "value": template}]
            self.patch(DEPLOYMENT.name, name, change, "json")

    def on_a_pod(self, verb, app, *arguments):
        """Generated names differ, so the pod is chosen by what it is like."""

        def likeness(pod):
            main = pod["spec"]["containers"][0]
            probe = dig(main, "readinessProbe", "tcpSocket", "port", default=0)
            return main["image"], probe, pod["status"]["phase"], re.sub(r"-\w{5,}", "", name_of(pod))

        pods = self.client.select(POD, self.namespace, f"app={app}")
        for pod in sorted(pods, key=likeness)[:1]:
            if verb == "evict":
                self.client.evict(self.namespace, name_of(pod))
            else:
                getattr(self, verb)(POD.name, name_of(pod), *arguments)

    def ask(self, user, *access):
        return self.client.acting_as(user).allows(Access(*access))

    def impersonating(self, user, verb, *arguments):
        getattr(Sender(self.client.acting_as(user), self.namespace, self.pool), verb)(*arguments)


def create(*manifests):
    return [("create", each) for each in manifests]


def edit(kind, name, **spec):
    return "patch", kind, name, {"spec": spec}


def mark(kind, name, **metadata):
    return "patch", kind, name, {"metadata": metadata}, "merge"


def delete(kind, name, propagation="Background"):
    return "delete", kind, name, propagation


def scale(replicas, kind="Deployment", name="web"):
    return edit(kind, name, replicas=replicas)


def release(image, kind="Deployment", name="web", port=80):
    main = {"name": "main", "image": image, "readinessProbe": {"tcpSocket": {"port": port}}}
    return edit(kind, name, template={"spec": {"containers": [main]}})


def taint(node, effect):
    return edit(
        "Node", f"NS-{node}", taints=[{"key": "example.com/own", "effect": effect}] if effect else None
    )


def cordon(node, closed=True):
    return edit("Node", f"NS-{node}", unschedulable=closed)


def evict(app="web"):
    return "on_a_pod", "evict", app


def kill(app="web"):
    return "on_a_pod", "delete", app


def relabel(app="web", to="stray"):
    return "on_a_pod", "patch", app, {"metadata": {"labels": {"app": to}}}


def enforce(level):
    return mark("Namespace", "NS", labels={"pod-security.kubernetes.io/enforce": level})
