"""A new pod template, or a deleted pod, as the remedy that it amounts to."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.tables import array
from incident_env.kube import settings, templates
from incident_env.kube.cluster import Object, Rollouts
from incident_env.kube.history import POD_FIELDS, add_revision, rollouts_of
from incident_env.kube.kind import edit_of
from incident_env.kube.kinds import quota
from incident_env.kube.patches import merged
from incident_env.kube.pod_views import node_at
from incident_env.kube.status import Forbidden
from incident_env.kube.visit import Visit
from incident_env.rules.moves import NEXT, cannot_ship
from incident_env.world.dates import timestamp
from incident_env.world.names import hash_of, template_hash
from incident_env.world.system import Component

NO_IMAGE, NO_CONFIG = "ImagePullBackOff", "CreateContainerConfigError"
RELOADED_AT = "reloader.stakater.com/last-reloaded-at"
SAME_RELOAD_S = 180.0  # a restart this soon after a config map's edit belongs to that edit

_NO_GENERATION = -10  # and below: no pods of the physics have these
_UNSTAMPED = {"metadata": {"annotations": {templates.RESTARTED_AT: None}}}


def roll_out(visit: Visit, component: Component, template: Object, cause: str) -> None:
    rollouts, now_s = rollouts_of(visit, component), visit.now_s
    if template == rollouts.revisions[-1].template:
        return
    wanted = _wanted(visit, component, template)
    unstarted = hash_of(visit.scene, component, _NO_GENERATION - rollouts.revisions[-1].number, 0)
    hashed = _known_hash(rollouts, template) or unstarted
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
    template = rollouts.running.template
    config = settings.config_in(
        visit, component, template, settings.maps_for(visit, component) | {name: data}
    )
    if name in settings.sources(template) and config != visit.spec(component)[Spec.CONFIG]:
        stamped = templates.with_annotation(template, RELOADED_AT, timestamp(scene, visit.now_s))
        _replace(visit, component, {Spec.CONFIG: config}, stamped, "config change")
        rollouts.reloaded_s = visit.now_s


def replace_pods(visit: Visit, component: Component) -> None:
    """The physics replaces all of a service's pods or none. They stay in their replica sets."""
    if any(move.service == component.index and move.aspect in POD_FIELDS for move in visit.changes):
        return
    scene, rollouts = visit.scene, rollouts_of(visit, component)
    visit.change(component, _restart(visit, component))
    groups, generation = scene.history.groups(visit.tick, component.groups), _generation(visit, component)
    for place, group in enumerate(groups):
        scene.templates[component.index, generation, group.revision] = template_hash(
            scene, component, groups, place
        )
    rollouts.spec = visit.spec(component)[: len(POD_FIELDS)]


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
    if release != spec[Spec.REVISION] and cannot_ship(visit.scene.world, component.index):
        raise Forbidden(f"{component.spec.deployed_by} failed to ship the release")
    return {
        field: value for field, value in ({Spec.REVISION: release} | wanted).items() if value != spec[field]
    }


def _replace(
    visit: Visit, component: Component, wanted: dict[Spec, float], template: Object, cause: str
) -> None:
    scene, rollouts, before = visit.scene, rollouts_of(visit, component), _generation(visit, component)
    for field, value in (wanted or {_restart(visit, component): NEXT}).items():
        visit.change(component, field, value)
    rollouts.spec, rollouts.reloaded_s = visit.spec(component)[: len(POD_FIELDS)], None
    generation, release = _generation(visit, component), int(rollouts.spec[Spec.REVISION])
    # If some pods stay, as when a canary is undone, the new ones join their replica set.
    if generation != before and (known := _known_hash(rollouts, template)):
        scene.templates[component.index, generation, release] = known
    add_revision(rollouts, hash_of(scene, component, generation, release), template, visit.now_s, cause)


def _restart(visit: Visit, component: Component) -> Spec:
    """New pods cannot come back to a node that is cordoned."""
    node = edit_of(visit, "nodes", "", node_at(visit.scene, component, visit.tick))
    return Spec.NODE if node.get("spec", {}).get("unschedulable") else Spec.PROCESS


def _follows_reload(rollouts: Rollouts, template: Object, now_s: float) -> bool:
    running = rollouts.revisions[-1]
    recent = rollouts.reloaded_s == running.rolled_s and now_s - running.rolled_s <= SAME_RELOAD_S
    return recent and bool(merged(template, _UNSTAMPED) == merged(running.template, _UNSTAMPED))


def _known_hash(rollouts: Rollouts, template: Object) -> str:
    return next((each.hash for each in rollouts.revisions if each.template == template), "")


def _generation(visit: Visit, component: Component) -> int:
    """How often all of a service's pods will have been replaced, once the visit's changes are made."""
    groups, generations = array(visit.scene.world.groups)[component.groups], []
    moves = [move for move in visit.changes if move.service == component.index and move.aspect in POD_FIELDS]
    for generation, running in zip(groups["generation"].tolist(), groups["running"].tolist(), strict=True):
        for _, _, field, value in moves:
            generation += value == NEXT or running[field] != value
            running[field] = value
        generations.append(generation)
    return int(min(generations))
