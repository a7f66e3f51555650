"""What makes pods."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import Object, dig, labels_of, name_of
from incident_env.kube.api.selectors import selector_text
from incident_env.kube.api.times import unix_s
from incident_env.kube.client import Client
from incident_env.kube.printing.cells import NONE, UNSET, selecting, since, spec_and_status
from incident_env.shell.kubectl.describe.lines import (
    Describer,
    Lines,
    conditions,
    controlled_by,
    created,
    date,
    heading,
    marks,
    names,
    plain,
    present,
)
from incident_env.shell.kubectl.describe.pods import pod_template
from incident_env.shell.kubectl.revisions import owned, template_of

_DAEMONS = {
    "Desired Number of Nodes Scheduled": "desiredNumberScheduled",
    "Current Number of Nodes Scheduled": "currentNumberScheduled",
    "Number of Nodes Scheduled with Up-to-date Pods": "updatedNumberScheduled",
    "Number of Nodes Scheduled with Available Pods": "numberAvailable",
    "Number of Nodes Misscheduled": "numberMisscheduled",
}
_REPLICAS = {
    "updated": "updatedReplicas",
    "total": "replicas",
    "available": "availableReplicas",
    "unavailable": "unavailableReplicas",
}


def _selector(whole: Object) -> str:
    return f"Selector:\t{selecting(whole['spec'].get('selector'))}"


def _pods_status(client: Client, owner: Object) -> str:
    phases = Counter(dig(pod, "status", "phase") for pod in owned(client, kinds.POD, owner))
    counts = f"{phases['Running']} Running / {phases['Pending']} Waiting / {phases['Succeeded']} Succeeded"
    return f"Pods Status:\t{counts} / {phases['Failed']} Failed"


def _deployment(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*names(whole), created(whole), *marks(whole), _selector(whole))
    counts = "".join(f" | {status.get(field, 0)} {name}" for name, field in _REPLICAS.items())
    yield f"Replicas:\t{spec['replicas']} desired{counts}"
    yield f"StrategyType:\t{spec['strategy']['type']}"
    yield f"MinReadySeconds:\t{spec.get('minReadySeconds', 0)}"
    if rolling := spec["strategy"].get("rollingUpdate"):
        yield "RollingUpdateStrategy:\t{maxUnavailable} max unavailable, {maxSurge} max surge".format_map(
            rolling
        )
    yield from pod_template(spec["template"])
    yield from conditions(whole)
    sets = sorted(
        owned(client, kinds.REPLICA_SET, whole), key=lambda each: each["metadata"]["creationTimestamp"]
    )
    new = [each for each in sets if template_of(each) == spec["template"]][:1]
    old = [each for each in sets if not new or each is not new[0]]
    if sets:
        yield f"OldReplicaSets:\t{', '.join(map(_size, old)) or NONE}"
        yield f"NewReplicaSet:\t{', '.join(map(_size, new)) or NONE}"


def _size(replica_set: Object) -> str:
    spec, status = spec_and_status(replica_set)
    return f"{name_of(replica_set)} ({status.get('replicas', 0)}/{spec['replicas']} replicas created)"


def _replica_set(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*names(whole), _selector(whole), *marks(whole), *controlled_by(whole))
    yield f"Replicas:\t{status.get('replicas', 0)} current / {spec['replicas']} desired"
    yield _pods_status(client, whole)
    yield from pod_template(spec["template"])
    yield from conditions(whole)


def _stateful_set(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*names(whole), created(whole), _selector(whole), *marks(whole))
    yield f"Replicas:\t{spec['replicas']} desired | {status.get('replicas', 0)} total"
    yield f"Update Strategy:\t{spec['updateStrategy']['type']}"
    rolling = spec["updateStrategy"].get("rollingUpdate", {})
    yield from present(rolling, {"  Partition": "partition", "  MaxUnavailable": "maxUnavailable"})
    yield _pods_status(client, whole)
    yield from pod_template(spec["template"])
    claims = spec.get("volumeClaimTemplates", ())
    yield "Volume Claims:" if claims else f"Volume Claims:\t{NONE}"
    for each in claims:
        yield f"  Name:\t{name_of(each)}"
        yield f"  StorageClass:\t{each['spec'].get('storageClassName', '')}"
        yield f"  Labels:\t{selector_text(labels_of(each))}"
        yield f"  Annotations:\t{selector_text(each['metadata'].get('annotations'))}"
        yield f"  Capacity:\t{dig(each, 'spec', 'resources', 'requests', 'storage', default='<default>')}"
        yield f"  Access Modes:\t{plain(each['spec'].get('accessModes', []))}"


def _daemon_set(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*names(whole), _selector(whole))
    yield f"Node-Selector:\t{selector_text(spec['template']['spec'].get('nodeSelector'))}"
    yield from marks(whole)
    yield from (f"{title}: {status.get(field, 0)}" for title, field in _DAEMONS.items())
    yield _pods_status(client, whole)
    yield from pod_template(spec["template"])


def _job(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    yield from (*names(whole), _selector(whole), *marks(whole), *controlled_by(whole))
    yield from present(spec, {"Parallelism": "parallelism"})
    yield f"Completions:\t{spec.get('completions', UNSET)}"
    yield from present(
        spec,
        {
            "Completion Mode": "completionMode",
            "Suspend": "suspend",
            "Backoff Limit": "backoffLimit",
            "TTL Seconds After Finished": "ttlSecondsAfterFinished",
        },
    )
    if "startTime" in status:
        yield f"Start Time:\t{date(status['startTime'])}"
    if "completionTime" in status:
        yield f"Completed At:\t{date(status['completionTime'])}"
        yield f"Duration:\t{since(status.get('startTime'), unix_s(status['completionTime']))}"
    yield from _deadline(spec)
    active = f"{status.get('active', 0)} Active" + (
        f" ({status['ready']} Ready)" if "ready" in status else ""
    )
    ended = f"{status.get('succeeded', 0)} Succeeded / {status.get('failed', 0)} Failed"
    yield f"Pods Statuses:\t{active} / {ended}"
    if spec.get("completionMode") == "Indexed":
        yield f"Completed Indexes:\t{status.get('completedIndexes') or NONE}"
    yield from pod_template(spec["template"])


def _deadline(spec: Mapping[str, Any]) -> Lines:
    if "activeDeadlineSeconds" in spec:
        yield f"Active Deadline Seconds:\t{spec['activeDeadlineSeconds']}s"


def _cron_job(client: Client, whole: Object) -> Lines:
    spec, status = spec_and_status(whole)
    job, deadline = spec["jobTemplate"]["spec"], spec.get("startingDeadlineSeconds")
    yield from heading(whole)
    yield f"Schedule:\t{spec['schedule']}"
    yield f"Concurrency Policy:\t{spec.get('concurrencyPolicy', '')}"
    yield f"Suspend:\t{spec.get('suspend', UNSET)}"
    yield f"Successful Job History Limit:\t{spec.get('successfulJobsHistoryLimit', UNSET)}"
    yield f"Failed Job History Limit:\t{spec.get('failedJobsHistoryLimit', UNSET)}"
    yield f"Starting Deadline Seconds:\t{UNSET if deadline is None else f'{deadline}s'}"
    yield f"Selector:\t{selecting(job['selector']) if 'selector' in job else UNSET}"
    yield from (f"{field.title()}:\t{job.get(field, UNSET)}" for field in ("parallelism", "completions"))
    yield from _deadline(job)
    yield from pod_template(job["template"])
    last = status.get("lastScheduleTime")
    yield f"Last Schedule Time:\t{date(last) if last else UNSET}"
    yield f"Active Jobs:\t{', '.join(each['name'] for each in status.get('active', ())) or NONE}"


DESCRIBERS: dict[kinds.Kind, Describer] = {
    kinds.DEPLOYMENT: _deployment,
    kinds.REPLICA_SET: _replica_set,
    kinds.STATEFUL_SET: _stateful_set,
    kinds.DAEMON_SET: _daemon_set,
    kinds.JOB: _job,
    kinds.CRON_JOB: _cron_job,
}
