"""Which work each change of an object gives rise to."""

from collections.abc import Callable

from incident_env.kube import desired
from incident_env.kube.api import kinds
from incident_env.kube.api.kinds import BY_NAME, POD, Kind
from incident_env.kube.api.objects import Key, Object, controller_of, dig, key_of, labels_of
from incident_env.kube.api.selectors import selects
from incident_env.kube.cluster import Cluster
from incident_env.kube.controllers import (
    autoscalers,
    budgets,
    cron_jobs,
    daemon_sets,
    deployments,
    endpoints,
    garbage,
    jobs,
    nodes,
    replica_sets,
    stateful_sets,
    volumes,
)
from incident_env.kube.kubelet import pods
from incident_env.kube.kubelet.machines import check_pressure
from incident_env.kube.kubelet.mounts import reads
from incident_env.kube.network.names import Network
from incident_env.kube.network.routes import SERVICE_NAME, forget_rules, index_slice, routes_alike
from incident_env.kube.scheduler.scheduling import schedule
from incident_env.kube.software.state import unsettle_service
from incident_env.kube.state.agenda import Reconcile
from incident_env.kube.state.runs import PodRun
from incident_env.kube.state.store import News

RECONCILERS: dict[Kind, Reconcile] = {
    kinds.DEPLOYMENT: deployments.reconcile,
    kinds.REPLICA_SET: replica_sets.reconcile,
    kinds.STATEFUL_SET: stateful_sets.reconcile,
    kinds.DAEMON_SET: daemon_sets.reconcile,
    kinds.JOB: jobs.reconcile,
    kinds.CRON_JOB: cron_jobs.reconcile,
    kinds.AUTOSCALER: autoscalers.reconcile,
    kinds.BUDGET: budgets.reconcile,
    kinds.SERVICE: endpoints.reconcile,
    kinds.ENDPOINTS: endpoints.reconcile,
    kinds.CLAIM: volumes.reconcile_claim,
    kinds.VOLUME: volumes.reconcile_volume,
    kinds.NODE: nodes.reconcile,
    kinds.NAMESPACE: garbage.reconcile_namespace,
}
_ADOPTERS = {
    POD: (kinds.REPLICA_SET, kinds.STATEFUL_SET, kinds.DAEMON_SET, kinds.JOB),
    kinds.REPLICA_SET: (kinds.DEPLOYMENT,),
    kinds.CONTROLLER_REVISION: (kinds.STATEFUL_SET, kinds.DAEMON_SET),
}


def hear(cluster: Cluster, news: News) -> None:
    kind, old, new, status_only = news
    whole = new or old
    assert whole
    key, wake = key_of(whole), cluster.agenda.wake
    if kind in RECONCILERS and not status_only:
        wake(RECONCILERS[kind], key)
    for each in (old, new) if old and new and not status_only else (whole,):
        if (owner := controller_of(each)) and (reconcile := RECONCILERS.get(BY_NAME.get(owner["kind"], POD))):
            wake(reconcile, (key[0], owner["name"]))
    if not status_only:
        _hear_for_collection(cluster, news, whole)
    if not status_only and kind in _ADOPTERS:
        _hear_for_adoption(cluster, news, whole)
    if listener := _LISTENERS.get(kind):
        listener(cluster, news, whole)


def _hear_for_collection(cluster: Cluster, news: News, whole: Object) -> None:
    subject, metadata, wake = (news.kind, key_of(whole)), whole["metadata"], cluster.agenda.wake
    if news.new is None:
        for own, each in cluster.store.dependents(metadata["uid"]):
            wake(garbage.collect, (own, key_of(each)))
        for sort in ("retries", "pace", kinds.JOB, kinds.AUTOSCALER, kinds.CLAIM):
            cluster.notes.pop((sort, metadata["uid"]), None)
    elif "deletionTimestamp" in metadata and "finalizers" in metadata:
        wake(garbage.finalize, subject)
    else:
        for each in metadata.get("ownerReferences", ()):
            if each["uid"] not in cluster.store.born:
                wake(garbage.collect, subject)


def _hear_for_adoption(cluster: Cluster, news: News, whole: Object) -> None:
    key, place = key_of(whole), (news.kind, "orphans")
    orphans, is_orphan = cluster.notes.get(place, ()), news.new is not None and not controller_of(whole)
    if is_orphan != (key in orphans):
        cluster.notes[place] = (
            (*orphans, key) if is_orphan else tuple(each for each in orphans if each != key)
        )
    for sort in _ADOPTERS[news.kind] if is_orphan else ():
        for owner in cluster.store.within(sort, key[0]):
            if selects(owner["spec"]["selector"], labels_of(whole)):
                cluster.agenda.wake(RECONCILERS[sort], key_of(owner))


def _pod(cluster: Cluster, news: News, pod: Object) -> None:
    key, (_, old, new, status_only) = key_of(pod), news
    run = (
        cluster.runs.get(key)
        if new
        else next((each for each in reversed(cluster.departed) if each.key == key), None)
    )
    if run is None:
        return
    relabelled = bool(old and new and labels_of(old) != labels_of(new))
    for each in (old, new) if relabelled else (pod,):
        _wake_selectors(cluster, run, each or pod, is_counted_anew=relabelled or not (old and new))
    if cluster.unscheduled and (not status_only or run.is_over):
        cluster.agenda.wake(schedule)
    if run.component and (status_only or relabelled):
        unsettle_service(cluster, run.component)
    if new is None or run.is_over:
        _wake_successors(cluster, pod)
    if new is None:
        pods.stop_containers(cluster, run)
    elif run.node and not status_only:
        _wake_on_node(cluster, run)
    if (machine := cluster.machines.get(run.node)) and (machine.has_had_hogs or machine.pressures):
        cluster.agenda.at(cluster.now_s + 10.0, check_pressure, machine.name)


def _wake_selectors(cluster: Cluster, run: PodRun, pod: Object, *, is_counted_anew: bool) -> None:
    for service in cluster.store.selecting(kinds.SERVICE, run.key[0], labels_of(pod)) if run.address else ():
        cluster.agenda.wake(endpoints.reconcile, key_of(service))
    for budget in budgets.budgets_of(cluster, pod) if is_counted_anew else ():
        cluster.agenda.wake(budgets.reconcile, key_of(budget))


def _wake_successors(cluster: Cluster, pod: Object) -> None:
    """What may have been waiting for a pod to end: its claims, and a Deployment that recreates its pods."""
    for name in volumes.claims_of(pod["spec"]):
        cluster.agenda.wake(volumes.reconcile_claim, (key_of(pod)[0], name))
    if (owner := budgets.workload_of(cluster, pod)) and dig(owner, "spec", "strategy", "type") == "Recreate":
        cluster.agenda.wake(deployments.reconcile, key_of(owner))


def _wake_on_node(cluster: Cluster, run: PodRun) -> None:
    cluster.agenda.wake(pods.sync, run.key)
    node = cluster.store.get(kinds.NODE, ("", run.node))
    if node is None:
        cluster.agenda.at(cluster.now_s + nodes.ORPHANS_KEPT_S, nodes.evict, run.key)
    elif run.is_active and nodes.has_evicting_taints(node):
        cluster.agenda.wake(nodes.evict, run.key)


def _workload(cluster: Cluster, news: News, whole: Object) -> None:
    if not news.status_only and (component := desired.component_run_by(cluster, whole)):
        cluster.agenda.wake(desired.push_spec, component.index)


def _route(cluster: Cluster, news: News, whole: Object) -> None:
    """Of a Service, or of one of its slices."""
    if news.kind is kinds.ENDPOINT_SLICE:
        if news.old and news.new and routes_alike(news.old, news.new):
            return
        index_slice(cluster, news.old, news.new)
    forget_rules(cluster)
    for each in filter(None, (news.old, news.new)):
        name = labels_of(each).get(SERVICE_NAME, "") if news.kind is kinds.ENDPOINT_SLICE else key_of(each)[1]
        _unsettle_readers(cluster, (key_of(each)[0], name))
    if news.kind is kinds.SERVICE and not (news.old and news.new):
        _unsettle_readers(cluster, ("", whole["spec"].get("clusterIP", "")))
    if news.kind is kinds.SERVICE and not news.new:
        cluster.agenda.wake(endpoints.forget, key_of(whole))


def _unsettle_readers(cluster: Cluster, consulted: Key) -> None:
    cluster.stale |= dict.fromkeys(cluster.notes.get((Network, consulted), ()))


def _data(cluster: Cluster, news: News, whole: Object) -> None:
    """Of a ConfigMap or a Secret."""
    namespace, name = key_of(whole)
    for pod in cluster.store.within(POD, namespace):
        if reads(pod["spec"], news.kind, name):
            cluster.agenda.at(cluster.now_s + pods.REFRESH_S, pods.refresh_files, key_of(pod))
    if news.kind is kinds.SECRET and cluster.ingress:
        cluster.stale[cluster.ingress.index] = None
    _furniture(cluster, news, whole)


def _furniture(cluster: Cluster, news: News, whole: Object) -> None:
    if news.new is None:
        cluster.agenda.wake(garbage.reconcile_namespace, ("", key_of(whole)[0]))


def _node(cluster: Cluster, news: News, node: Object) -> None:
    cluster.agenda.wake(schedule)
    for each in cluster.store.every(kinds.DAEMON_SET):
        if news.new is None or daemon_sets.is_amiss_on(cluster, each, node):
            cluster.agenda.wake(daemon_sets.reconcile, key_of(each))


def _storage(cluster: Cluster, news: News, whole: Object) -> None:
    wake = cluster.agenda.wake
    wake(schedule)
    if news.kind is kinds.CLAIM:
        if name := whole["spec"].get("volumeName"):
            wake(volumes.reconcile_volume, ("", name))
        return
    reference = whole.get("spec", {}).get("claimRef", {})
    for claim in cluster.store.every(kinds.CLAIM):
        if claim["status"]["phase"] == "Pending" or key_of(claim) == (
            reference.get("namespace"),
            reference.get("name"),
        ):
            wake(volumes.reconcile_claim, key_of(claim))


def _any_connection(cluster: Cluster, news: News, whole: Object) -> None:
    cluster.unsettle()


_LISTENERS: dict[Kind, Callable[[Cluster, News, Object], None]] = {
    POD: _pod,
    kinds.NODE: _node,
    kinds.SERVICE_ACCOUNT: _furniture,
    **dict.fromkeys((kinds.DEPLOYMENT, kinds.STATEFUL_SET), _workload),
    **dict.fromkeys((kinds.SERVICE, kinds.ENDPOINT_SLICE), _route),
    **dict.fromkeys((kinds.CONFIG_MAP, kinds.SECRET), _data),
    **dict.fromkeys((kinds.CLAIM, kinds.VOLUME, kinds.STORAGE_CLASS), _storage),
    **dict.fromkeys(
        (kinds.NETWORK_POLICY, kinds.NAMESPACE, kinds.INGRESS, kinds.INGRESS_CLASS), _any_connection
    ),
}
