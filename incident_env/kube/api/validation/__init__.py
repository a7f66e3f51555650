"""The server's checks of a decoded and defaulted object, and of the change from the stored one."""

from collections.abc import Callable

from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.validation import (
    access,
    config,
    jobs,
    metadata,
    names,
    networking,
    pods,
    resources,
    scaling,
    scheduling,
    services,
    storage,
    webhooks,
    workloads,
)
from incident_env.kube.api.validation.causes import Causes

_CHECKS: dict[Kind, Callable[[Causes, Object, Object | None], None]] = {
    kinds.AUTOSCALER: scaling.check_autoscaler,
    kinds.BUDGET: scaling.check_budget,
    kinds.CLAIM: storage.check_claim,
    kinds.CLUSTER_ROLE: access.check_role,
    kinds.CLUSTER_ROLE_BINDING: access.check_binding,
    kinds.CONFIG_MAP: config.check_config_map,
    kinds.CONTROLLER_REVISION: workloads.check_revision,
    kinds.CRON_JOB: jobs.check_cron_job,
    kinds.DAEMON_SET: workloads.check_daemon_set,
    kinds.DEPLOYMENT: workloads.check_deployment,
    kinds.ENDPOINTS: services.check_endpoints,
    kinds.ENDPOINT_SLICE: services.check_endpoint_slice,
    kinds.INGRESS: networking.check_ingress,
    kinds.INGRESS_CLASS: networking.check_ingress_class,
    kinds.JOB: jobs.check_job,
    kinds.LIMIT_RANGE: resources.check_limit_range,
    kinds.MUTATING_WEBHOOKS: webhooks.check_webhooks,
    kinds.NETWORK_POLICY: networking.check_network_policy,
    kinds.NODE: scheduling.check_node,
    kinds.POD: pods.check_pod,
    kinds.PRIORITY_CLASS: scheduling.check_priority_class,
    kinds.QUOTA: resources.check_quota,
    kinds.REPLICA_SET: workloads.check_replica_set,
    kinds.ROLE: access.check_role,
    kinds.ROLE_BINDING: access.check_binding,
    kinds.SECRET: config.check_secret,
    kinds.SERVICE: services.check_service,
    kinds.STATEFUL_SET: workloads.check_stateful_set,
    kinds.STORAGE_CLASS: storage.check_storage_class,
    kinds.VALIDATING_WEBHOOKS: webhooks.check_webhooks,
    kinds.VOLUME: storage.check_volume,
}
_NAME_RULES: dict[Kind, names.Rule] = {
    kinds.NAMESPACE: names.label,
    kinds.SERVICE: names.service_name,
    kinds.STATEFUL_SET: names.label,
    **dict.fromkeys(
        (kinds.ROLE, kinds.CLUSTER_ROLE, kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING), names.path_segment
    ),
    **dict.fromkeys((kinds.EVENT, kinds.BUDGET), names.path_segment),
}


def validate(kind: Kind, whole: Object, old: Object | None = None) -> None:
    """Raises ApiError with every cause. `old` is the stored object, with its status."""
    causes = Causes()
    if old is None or whole["metadata"] is not old["metadata"]:
        metadata.check_metadata(causes, whole["metadata"], _NAME_RULES.get(kind, names.subdomain))
        if kind not in (kinds.BUDGET, kinds.EVENT, kinds.MUTATING_WEBHOOKS, kinds.VALIDATING_WEBHOOKS):
            metadata.check_finalizer_names(causes, whole["metadata"], "metadata")
        if old:
            metadata.check_metadata_update(causes, whole["metadata"], old["metadata"])
    if check := _CHECKS.get(kind):
        check(causes, whole, old)
    if causes.found:
        raise causes.refusal(kind, whole["metadata"].get("name", ""))
