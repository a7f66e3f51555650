"""`kubectl apply`, `create`, `replace` and `autoscale`."""

import json
import re

from incident_env.kube import reading, writing
from incident_env.kube.api.documents import read_document
from incident_env.kube.api.patches import merged, with_removals
from incident_env.kube.api.status import quoted
from incident_env.kube.cluster import Object
from incident_env.kube.kind import Kind
from incident_env.kube.kinds.autoscalers import AUTOSCALERS, USUAL_PERCENT, cpu_metrics, from_v1
from incident_env.kube.kinds.deployments import DEPLOYMENTS
from incident_env.kube.kinds.plain import CONFIG_MAPS, NAMESPACES
from incident_env.shell.flags import AFTER_DASHES
from incident_env.shell.kubectl.formats import report, same
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.sections import LAST_APPLIED
from incident_env.shell.kubectl.targets import Asked, manifests, targets


def apply(run: Invocation) -> None:
    for asked, manifest in manifests(run):
        with run.going_on():
            _apply(run, asked, merged(manifest, {"metadata": {"annotations": {LAST_APPLIED: None}}}))


def _apply(run: Invocation, asked: Asked, manifest: Object) -> None:
    """What the last `apply` stated and this one does not is removed. What others have set stays."""
    kind, namespace, _ = asked
    manifest = merged(manifest, {"metadata": {"namespace": namespace if kind.namespaced else None}})
    record = json.dumps(manifest, separators=(",", ":"), sort_keys=True) + "\n"
    stated = from_v1(merged(manifest, {"metadata": {"annotations": {LAST_APPLIED: record}}}))
    if not (item := reading.find(run.visit, *asked)):
        return report(run, kind, writing.create(run.visit, kind, namespace, stated), "created")
    before = kind.object(run.visit, item)
    last = read_document(before["metadata"].get("annotations", {}).get(LAST_APPLIED, "{}"))
    change = with_removals(from_v1(last) if isinstance(last, dict) else {}, stated)
    after = writing.patch(run.visit, *asked, change)
    return report(run, kind, after, "unchanged" if same(before, after) else "configured")


def replace(run: Invocation) -> None:
    for asked, manifest in manifests(run):
        with run.going_on():
            report(run, asked.kind, writing.replace(run.visit, *asked, manifest), "replaced")


def create(run: Invocation) -> None:
    if run.words:
        raise Failure(f"Unexpected args: [{' '.join(run.words)}]")
    for (kind, namespace, _), manifest in manifests(run):
        with run.going_on():
            report(run, kind, writing.create(run.visit, kind, namespace, manifest), "created")


def _create(run: Invocation, kind: Kind, name: str, body: Object, deed: str = "created") -> None:
    """A client's dry run asks nothing of the server, which is how manifests are drafted."""
    place = {"namespace": run.text("namespace")} if run.text("namespace") and kind.namespaced else {}
    draft = merged(
        {"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name} | place}, body
    )
    drafting = run.text("dry-run") in ("client", "true")
    report(run, kind, draft if drafting else writing.create(run.visit, kind, run.namespace, draft), deed)


def _name(run: Invocation) -> str:
    if len(run.words) != 1:
        raise Failure(f"exactly one NAME is required, got {len(run.words)}")
    return run.words[0]


def create_deployment(run: Invocation) -> None:
    name = _name(run)
    if not (image := run.text("image")):
        raise Failure('required flag(s) "image" not set')
    container: Object = {
        "name": re.split("[:@]", image.rpartition("/")[2])[0].replace("_", "-"),
        "image": image,
    }
    if run.text("port"):
        container["ports"] = [{"containerPort": run.number("port")}]
    if command := run.every(AFTER_DASHES.name):
        container["command"] = command
    labelled = {"metadata": {"labels": {"app": name}}}
    spec = {
        "replicas": run.number("replicas", 1),
        "selector": {"matchLabels": {"app": name}},
        "template": {**labelled, "spec": {"containers": [container]}},
    }
    with run.going_on("failed to create deployment: "):
        _create(run, DEPLOYMENTS, name, {**labelled, "spec": spec})


def create_config_map(run: Invocation) -> None:
    literals = [literal.partition("=") for literal in run.every("from-literal")]
    if bad := [key for key, equals, _ in literals if not equals]:
        raise Failure(f"invalid literal source {bad[0]}, expected key=value")
    with run.going_on("failed to create configmap: "):
        _create(run, CONFIG_MAPS, _name(run), {"data": {key: value for key, _, value in literals}})


def create_namespace(run: Invocation) -> None:
    _create(run, NAMESPACES, _name(run), {})


def autoscale(run: Invocation) -> None:
    if not run.text("max"):
        raise Failure('required flag(s) "max" not set')
    fewest, most, cpu = run.number("min", 1), run.number("max"), run.text("cpu")
    if most < max(fewest, 1):
        raise Failure(f"--max=MAXPODS must be larger or equal to --min=MINPODS, max: {most}, min: {fewest}")
    if cpu and not re.fullmatch("[0-9]{1,9}%", cpu):
        raise Failure(f"invalid --cpu value {quoted(cpu)}: this cluster takes a percentage, such as 70%")
    metrics = cpu_metrics(int(cpu[:-1]) if cpu else run.number("cpu-percent", USUAL_PERCENT))
    for kind, item in targets(run, run.words):
        if kind is not DEPLOYMENTS:
            raise Failure(f"cannot autoscale a {kind.name}")
        target = {"apiVersion": kind.api_version, "kind": kind.name, "name": item.name}
        spec = {"scaleTargetRef": target, "minReplicas": fewest, "maxReplicas": most, "metrics": metrics}
        _create(run, AUTOSCALERS, run.text("name", item.name), {"spec": spec}, "autoscaled")
