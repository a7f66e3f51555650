"""A deployment's revisions. They begin as the change log has them, and follow whatever changes the spec."""

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.frames import GroupFrame
from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S
from incident_env.kube import templates
from incident_env.kube.cluster import NO_NODE, Cluster, Object, Revision, Rollouts
from incident_env.kube.scheduling import is_stranded
from incident_env.kube.visit import Visit
from incident_env.world.change_log import summary
from incident_env.world.dates import timestamp
from incident_env.world.names import hash_of, mark, rollout_of, template_hash, version
from incident_env.world.pods import founded_s
from incident_env.world.scene import Scene
from incident_env.world.system import Component

KEPT_REVISIONS = 10
POD_FIELDS = tuple(field for field in Spec if field <= Spec.MEMORY_MB)

_UNDONE = (Spec.REVISION, Spec.CONFIG)
_NO_ROLLOUT = -10  # No pod of the world has this one, or any below it.


def rollouts_of(visit: Visit, component: Component) -> Rollouts:
    cluster = visit.cluster
    if (rollouts := cluster.rollouts.get(component.index)) is None:
        rollouts = cluster.rollouts[component.index] = _first_rollouts(cluster, component)
        _adopt_strays(cluster, component, rollouts, USUAL)
    if (spec := visit.spec(component)[: len(POD_FIELDS)]) != rollouts.spec:
        _catch_up(cluster, component, rollouts, spec)
    if (groups := visit.scene.groups(component)).stop - groups.start > 1:
        _adopt_strays(cluster, component, rollouts, visit.tick)
    return rollouts


def add_revision(
    rollouts: Rollouts, hashed: str, template: Object, at_s: float, cause: str, trouble: str = ""
) -> None:
    """A replica set that is there already becomes the newest again."""
    revisions, running = rollouts.revisions, rollouts.running
    created_s = next((each.created_s for each in revisions if each.hash == hashed), at_s)
    newest = Revision(revisions[-1].number + 1, hashed, template, created_s, at_s, cause, trouble)
    kept = [each for each in revisions if each.hash != hashed]
    still_running = [each for each in kept[:-KEPT_REVISIONS] if each is running]
    rollouts.revisions = [*still_running, *kept[-KEPT_REVISIONS:], newest]


def _cause(cluster: Cluster, component: Component, field: Spec, spec: list[float]) -> str:
    if field == Spec.REVISION:
        return f"release {version(cluster.scene, component, int(spec[field]))}"
    return {Spec.CONFIG: "config change", Spec.NODE: "failover", Spec.PROCESS: "restart"}.get(field, "resize")


def _first_rollouts(cluster: Cluster, component: Component) -> Rollouts:
    """Back from the present, a revision for each change that can still be undone."""
    scene, present = cluster.scene, cluster.first_specs[component.index, : len(POD_FIELDS)].tolist()
    edited_s = {field: cluster.first_edited_s.item(component.index, field) for field in _UNDONE}
    spec, number = list(present), 4 + (mark(scene.key, component.name) >> 40) % 30
    revisions: list[Revision] = []
    while True:
        field = max(_UNDONE, key=edited_s.__getitem__)
        # Rollouts before the history count down from 0. Undoing the latest release returns to rollout 0.
        rollout = 0 if spec[Spec.CONFIG] == present[Spec.CONFIG] else -len(revisions)
        hashed = hash_of(scene, component, rollout, int(spec[Spec.REVISION]))
        template, at_s = templates.site_template(cluster, component, spec), edited_s[field]
        cause = _cause(cluster, component, field, spec)
        if spec[field] == present[field]:  # The change log knows only the latest of each kind.
            cause += f": {summary(scene, scene.past.services(), component, field)}"
        revisions.insert(0, Revision(number - len(revisions), hashed, template, at_s, at_s, cause))
        if not spec[field]:
            return Rollouts(revisions, present)
        spec[field] -= 1.0
        edited_s[field] = founded_s(scene, component)


def _catch_up(cluster: Cluster, component: Component, rollouts: Rollouts, spec: list[float]) -> None:
    """A revision for each field that something other than this API has changed."""
    scene = cluster.scene
    edited_s = {field: scene.service(component, "edited_s", field) for field in POD_FIELDS}
    for field in sorted(
        (each for each in POD_FIELDS if spec[each] != rollouts.spec[each]), key=edited_s.__getitem__
    ):
        rollouts.spec[field], at_s, template = spec[field], edited_s[field], rollouts.accepted.template
        if field in (Spec.PROCESS, Spec.NODE):
            template = templates.with_annotation(template, templates.RESTARTED_AT, timestamp(scene, at_s))
        else:
            template = templates.with_container(template, _fields(cluster, component, field, rollouts.spec))
        groups, cause = groups_after(scene, component, at_s), _cause(cluster, component, field, rollouts.spec)
        if is_stranded(scene, component, groups):
            add_revision(rollouts, unstarted_hash(scene, component, rollouts), template, at_s, cause, NO_NODE)
        else:
            hashed = hash_of(scene, component, rollout_of(groups), int(rollouts.spec[Spec.REVISION]))
            add_revision(rollouts, hashed, template, at_s, cause)


def unstarted_hash(scene: Scene, component: Component, rollouts: Rollouts) -> str:
    """For the next revision, if the physics will have no pods of it."""
    return hash_of(scene, component, _NO_ROLLOUT - rollouts.revisions[-1].number, 0)


def _fields(cluster: Cluster, component: Component, field: Spec, spec: list[float]) -> Object:
    if field == Spec.REVISION:
        return {"image": templates.image_of(cluster, component, spec[field])}
    if field == Spec.CONFIG:
        return templates.config_source(cluster, component, spec[field])
    return {"resources": {"limits": templates.limits(spec)}}


def _adopt_strays(cluster: Cluster, component: Component, rollouts: Rollouts, tick: int) -> None:
    """Pods that run another release than the newest need a replica set too."""
    scene, revisions = cluster.scene, rollouts.revisions
    groups = scene.group_frames(component, tick)
    for place, group in enumerate(groups):
        hashed, newest = template_hash(scene, component, groups, place), revisions[-1]
        if group.count and all(each.hash != hashed for each in revisions):
            image = {"image": templates.image_of(cluster, component, group.revision)}
            template = templates.with_container(rollouts.running.template, image)
            cause = f"release {version(scene, component, group.revision)}"
            revisions.insert(
                -1, Revision(newest.number, hashed, template, newest.rolled_s, newest.rolled_s, cause)
            )
            newest.number += 1


def revision_of(rollouts: Rollouts, hashed: str) -> Revision:
    return next((each for each in reversed(rollouts.revisions) if each.hash == hashed), rollouts.running)


def pods_by_hash(scene: Scene, component: Component, groups: list[GroupFrame]) -> dict[str, tuple[int, int]]:
    """How many pods each replica set has, and how many of them are ready."""
    counts: dict[str, tuple[int, int]] = {}
    for place, group in enumerate(groups):
        hashed = template_hash(scene, component, groups, place)
        pods, ready = counts.get(hashed, (0, 0))
        counts[hashed] = pods + group.count, ready + group.ready
    return counts


def groups_after(scene: Scene, component: Component, at_s: float) -> list[GroupFrame]:
    """A service's groups in the first frame that shows an edit of that time, or in the nearest there is."""
    return scene.group_frames(component, min(max(int(at_s / TICK_S) + 1, 0), scene.tick))
