"""Deployments, jobs, autoscalers, and what bounds them."""

import re

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, annotations_of, labels_of
from incident_env.kube.api.quantities import canonical
from incident_env.kube.api.status import quoted
from incident_env.shell.flags import AFTER_DASHES
from incident_env.shell.kubectl.creation.drafts import (
    create,
    draft_of,
    filled,
    number_or_name,
    submit,
    the_name,
)
from incident_env.shell.kubectl.invocation import Failure, Invocation
from incident_env.shell.kubectl.setting import equalities, quantities
from incident_env.shell.kubectl.targets import one_target, targets


def _container(run: Invocation, name: str, image: str) -> Object:
    return {"name": name, "image": image, "resources": {}} | filled(command=run.every(AFTER_DASHES.name))


def deployment(run: Invocation) -> None:
    labels = {"app": the_name(run)}
    run.required("image")
    containers = [
        _container(run, re.split("[:@]", image.rpartition("/")[2])[0].replace("_", "-"), image)
        for image in run.listed("image")
    ]
    if run.text("port") and containers:
        containers[0]["ports"] = [{"containerPort": run.number("port")}]
    spec = {
        "replicas": run.number("replicas", 1),
        "selector": {"matchLabels": labels},
        "strategy": {},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
    }
    create(run, kinds.DEPLOYMENT, {"spec": spec, "status": {}}, "deployment:", labels=labels)


def _job_spec(run: Invocation, restart: str) -> Object:
    containers = [_container(run, the_name(run), run.required("image"))]
    return {"template": {"metadata": {}, "spec": {"containers": containers, "restartPolicy": restart}}}


def job(run: Invocation) -> None:
    if run.has("image") == run.has("from"):
        raise Failure("either --image or --from must be specified")
    if run.has("image"):
        return create(run, kinds.JOB, {"spec": _job_spec(run, "Never"), "status": {}}, "job:")
    if (source := one_target(run, run.text("from"))).kind is not kinds.CRON_JOB:
        raise Failure(f"unknown object type {source.kind.name}")
    template = source.whole["spec"]["jobTemplate"]
    owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": source.name, "controller": True}
    return create(
        run,
        kinds.JOB,
        {"spec": template["spec"], "status": {}},
        "job:",
        labels=dict(labels_of(template)),
        annotations={"cronjob.kubernetes.io/instantiate": "manual", **annotations_of(template)},
        ownerReferences=[owner | {"uid": source.whole["metadata"]["uid"]}],
    )


def cron_job(run: Invocation) -> None:
    template = {"metadata": {"name": the_name(run)}, "spec": _job_spec(run, run.text("restart", "OnFailure"))}
    spec = {"schedule": run.required("schedule"), "jobTemplate": template}
    create(run, kinds.CRON_JOB, {"spec": spec, "status": {}}, "cronjob:")


def autoscale(run: Invocation) -> None:
    run.required("max")
    fewest, most = run.number("min"), run.number("max")
    if most < max(fewest, 1):
        raise Failure(f"--max=MAXPODS must be larger or equal to --min=MINPODS, max: {most}, min: {fewest}")
    cpu = f"{run.number('cpu-percent')}%" if run.has("cpu-percent") else run.text("cpu")
    metrics = [_metric(name, text) for name, text in (("cpu", cpu), ("memory", run.text("memory"))) if text]
    for target in targets(run, run.words):
        if not target.kind.scalable:
            raise Failure(f"cannot autoscale a {target.kind.name}")
        reference = {"apiVersion": target.kind.api_version, "kind": target.kind.name, "name": target.name}
        spec = {"scaleTargetRef": reference, "maxReplicas": most} | filled(
            minReplicas=max(fewest, 0), metrics=metrics
        )
        draft = draft_of(run, kinds.AUTOSCALER, run.text("name", target.name), {"spec": spec})
        submit(run, kinds.AUTOSCALER, draft, "autoscaled")


def _metric(name: str, text: str) -> Object:
    try:
        if text.endswith("%"):
            target: Object = {"type": "Utilization", "averageUtilization": int(text[:-1])}
        else:
            unit = ("m" if name == "cpu" else "Mi") * text.isdecimal()
            target = {"type": "AverageValue", "averageValue": canonical(text + unit)}
    except ValueError:
        raise Failure(f"invalid --{name} value {quoted(text)}: give a percentage or a quantity") from None
    return {"type": "Resource", "resource": {"name": name, "target": target}}


def budget(run: Invocation) -> None:
    if not run.text("selector"):
        raise Failure("a selector must be specified")
    bounds = filled(minAvailable=run.text("min-available"), maxUnavailable=run.text("max-unavailable"))
    if len(bounds) != 1:
        raise Failure("exactly one of min-available and max-unavailable must be specified")
    spec: Object = {field: number_or_name(text) for field, text in bounds.items()}
    spec["selector"] = {"matchLabels": equalities(run.text("selector"))}
    status = dict.fromkeys(("currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"), 0)
    create(run, kinds.BUDGET, {"spec": spec, "status": status}, "poddisruptionbudgets:")


def quota(run: Invocation) -> None:
    spec = filled(hard=run.text("hard") and quantities(run.text("hard")), scopes=run.listed("scopes"))
    create(run, kinds.QUOTA, {"spec": spec, "status": {}}, "quota:")


def priority_class(run: Invocation) -> None:
    body = filled(description=run.text("description"), globalDefault=run.on("global-default"))
    body |= {
        "value": run.number("value", 0),
        "preemptionPolicy": run.text("preemption-policy", "PreemptLowerPriority"),
    }
    create(run, kinds.PRIORITY_CLASS, body, "priorityclass:")


def namespace(run: Invocation) -> None:
    create(run, kinds.NAMESPACE, {"spec": {}, "status": {}})
