"""Older versions of a kind, turned into the one that is stored."""

from incident_env.kube.api.objects import Object, with_spec


def cpu_metric(percent: int) -> Object:
    target = {"type": "Utilization", "averageUtilization": percent}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


def autoscaler_from_v1(whole: Object) -> Object:
    percent = whole["spec"].get("targetCPUUtilizationPercentage")
    metrics = None if percent is None else [cpu_metric(percent)]
    return with_spec(whole, targetCPUUtilizationPercentage=None, metrics=metrics)
