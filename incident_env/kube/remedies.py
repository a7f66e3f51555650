"""A new pod template, or a deleted pod, as the remedy that it amounts to."""

from collections.abc import Iterable

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.harm import cannot_ship
from incident_env.engine.state import NONE
from incident_env.kube import settings, templates
from incident_env.kube.api.patches import merged
from incident_env.kube.api.status import Forbidden
from incident_env.kube.cluster import NO_CONFIG, NO_IMAGE, NO_NODE, Object, Rollouts
from incident_env.kube.history import POD_FIELDS, add_revision, rollouts_of, unstarted_hash
from incident_env.kube.kinds import quota
from incident_env.kube.scheduling import is_stranded, next_node, slots_to_move
from incident_env.kube.visit import Visit
from incident_env.rules.moves import NEXT
from incident_env.world.dates import timestamp
from incident_env.world.names import hash_of, rollout_of
from incident_env.world.system import Component

RELOADED_AT = "reloader.stakater.com/last-reloaded-at"
SAME_RELOAD_S = 180.0  # a restart this soon after a config map's edit belongs to that edit

_UNSTAMPED = {"metadata": {"annotations": {templates.RESTARTED_AT: None}}}


def roll_out(visit: Visit, component: Component, template: Object, cause: str) -> None:
    rollouts, now_s = rollouts_of(visit, component), visit.now_s
    if template == rollouts.revisions[-1].template:
        return
    wanted = _wanted(visit, component, template)
    hashed = _known_hash(rollouts, template) or unstarted_hash(visit.scene, component, rollouts)
    if isinstance(wanted, str):  # the pods that it has go on, and the physics never hears of it
        add_revision(rollouts, hashed, template, now_s, cause, wanted)
    elif not wanted and template == rollouts.running.template:
        add_revision(rollouts, hashed, template, now_s, cause)
    elif not wanted and _follows_reload(rollouts, template, now_s):
        rollouts.running.template, rollouts.reloaded_s = template, None
    else:
        _replace(visit, component, wanted, template, cause)


def reload(visit: Visit, component: Component, name: str, data: dict[str, str]) -> None:
    """An edit of a config map replaces the pods that read it, if it changes which config they have."""
    rollouts, scene = rollouts_of(visit, component), visit.scene
    template = rollouts.accepted.template
    config = settings.config_in(
        visit, component, template, settings.maps_for(visit, component) | {name: data}
    )
    if name in settings.sources(template) and config != visit.spec(component)[Spec.CONFIG]:
        stamped = templates.with_annotation(template, RELOADED_AT, timestamp(scene, visit.now_s))
        _replace(visit, component, {Spec.CONFIG: config}, stamped, "config change")
        rollouts.reloaded_s = visit.now_s


def replace_pods(visit: Visit, component: Component, slots: Iterable[int]) -> None:
    """Their successors are of the same replica sets, and go to no node that is cordoned."""
    moving, newest = slots_to_move(visit, component), rollouts_of(visit, component).revisions[-1]
    for slot in slots:
        if _is_replaced(visit, component, slot):
            continue
        if slot not in moving:
            visit.change(component, Spec.PROCESS, pod=slot)
        elif newest.trouble == NO_NODE:  # The rollout that was waiting for their node can now go on.
            _replace(visit, component, {}, newest.template, newest.cause)
        else:
            visit.change(component, Spec.NODE, float(next_node(visit, component)), slot)


def _is_replaced(visit: Visit, component: Component, slot: int) -> bool:
    return any(
        move.service == component.index and move.pod in (slot, NONE) and move.aspect in POD_FIELDS
        for move in visit.changes
    )


def _wanted(visit: Visit, component: Component, template: Object) -> dict[Spec, float] | str:
    """The fields of the spec that a template would change, or else why its pods cannot start."""
    cluster, spec, maps = visit.cluster, visit.spec(component), settings.maps_for(visit, component)
    wanted = {Spec.CONFIG: settings.config_in(visit, component, template, maps)}
    if templates.limits(spec).items() - templates.container_of(template)["resources"]["limits"].items():
        wanted[Spec.CPU_CORES], wanted[Spec.MEMORY_MB] = size = templates.size_of(template, "limits")
        quota.check_limits(component, *size)
    releases = range(int(cluster.first_specs.item(component.index, Spec.REVISION)) + 1)
    images = {templates.image_of(cluster, component, release): float(release) for release in releases}
    if (release := images.get(templates.container_of(template)["image"].removeprefix("docker.io/"))) is None:
        return NO_IMAGE
    if not maps.keys() >= set(settings.sources(template)):
        return NO_CONFIG
    if release != spec[Spec.REVISION] and cannot_ship(visit.scene.wiring, component.index):
        raise Forbidden(f"{component.spec.deployed_by} failed to ship the release")
    return {
        field: value for field, value in ({Spec.REVISION: release} | wanted).items() if value != spec[field]
    }


def _replace(
    visit: Visit, component: Component, wanted: dict[Spec, float], template: Object, cause: str
) -> None:
    scene, rollouts, before = visit.scene, rollouts_of(visit, component), _rollout(visit, component)
    if slots_to_move(visit, component):
        wanted = {Spec.NODE: NEXT} | wanted
    for field, value in (wanted or {Spec.PROCESS: NEXT}).items():
        visit.change(component, field, value)
    rollouts.spec, rollouts.reloaded_s = visit.spec(component)[: len(POD_FIELDS)], None
    known = _known_hash(rollouts, template)
    if Spec.NODE not in wanted and is_stranded(scene, component, scene.group_frames(component, visit.tick)):
        hashed = known or unstarted_hash(scene, component, rollouts)
        trouble = "" if template == rollouts.running.template else NO_NODE
        add_revision(rollouts, hashed, template, visit.now_s, cause, trouble)
        return
    rollout, release = _rollout(visit, component), int(rollouts.spec[Spec.REVISION])
    # If some pods stay, as when a canary is undone, the new ones join their replica set.
    if rollout != before and known:
        scene.templates[component.index, rollout, release] = known
    add_revision(rollouts, hash_of(scene, component, rollout, release), template, visit.now_s, cause)


def _follows_reload(rollouts: Rollouts, template: Object, now_s: float) -> bool:
    newest = rollouts.revisions[-1]
    if newest.trouble or rollouts.reloaded_s != newest.rolled_s or now_s - newest.rolled_s > SAME_RELOAD_S:
        return False
    return bool(merged(template, _UNSTAMPED) == merged(newest.template, _UNSTAMPED))


def _known_hash(rollouts: Rollouts, template: Object) -> str:
    return next((each.hash for each in rollouts.revisions if each.template == template), "")


def _rollout(visit: Visit, component: Component) -> int:
    """The service's rollout, once the visit's changes are made. Pods that have a release already stay."""
    groups = visit.scene.group_frames(component, visit.tick)
    for _, service, field, value, pod in visit.changes:
        if service == component.index and field in POD_FIELDS and pod == NONE:
            for group in groups:
                group.rollout += field != Spec.REVISION or group.revision != value
                group.revision = int(value) if field == Spec.REVISION else group.revision
    return rollout_of(groups)
