"""A service's revisions, as its change log has them."""

from typing import NamedTuple

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.state import Service
from incident_env.engine.tables import Table, array
from incident_env.kube.site.manifests import Version
from incident_env.kube.state.software import Application
from incident_env.world.change_log import summary
from incident_env.world.names import hash_of, mark, version
from incident_env.world.pods import PodState, founded_s
from incident_env.world.scene import Scene
from incident_env.world.system import Component

_UNDONE = (Spec.REVISION, Spec.CONFIG)


class Revision(NamedTuple):
    version: Version
    hash: str
    at_s: float
    cause: str
    restarted: bool = False  # It differs from the one before only in having been rolled out again.


def first_number(scene: Scene, component: Component) -> int:
    """Of the oldest revision that is kept."""
    return 2 + (mark(scene.key, component.name) >> 40) % 30


def revisions_of(
    scene: Scene, past: Table[Service], application: Application, pods: list[PodState]
) -> list[Revision]:
    """Oldest first: one for each change that can still be undone, and those that remedies have made since.

    `past` are the services as they were when the scene began.
    """
    component, revisions = application.component, _before_the_scene(scene, past, application)
    present = Version(*(int(scene.service(component, "spec", field)) for field in _UNDONE))
    known = {each.hash for each in revisions}
    for pod in (state.pod for state in pods):
        if pod.template not in known:
            known.add(pod.template)
            own = present._replace(release=pod.revision)
            if pod.created_s < revisions[-1].at_s or own != present:  # It has missed the latest release.
                cause = f"release {version(scene, component, pod.revision)}"
                revisions.insert(-1, Revision(own, pod.template, pod.created_s, cause))
            else:
                revisions.append(
                    Revision(own, pod.template, pod.created_s, "changed by the operator on call", True)
                )
    newest = [each for each in revisions if each.version == present][-1:] or [
        Revision(present, hash_of(scene, component, 99, 0), scene.now_s, "")
    ]
    return [each for each in revisions if each is not newest[0]] + newest


def _before_the_scene(scene: Scene, past: Table[Service], application: Application) -> list[Revision]:
    component, tags = application.component, application.tags
    present = {field: array(past)["spec"].item(component.index, field) for field in _UNDONE}
    edited_s = {field: array(past)["edited_s"].item(component.index, field) for field in _UNDONE}
    spec, revisions = dict(present), list[Revision]()
    while True:
        field, release = max(_UNDONE, key=edited_s.__getitem__), int(spec[Spec.REVISION])
        # Rollouts before the history count down from 0. Undoing the latest release returns to rollout 0.
        rollout = 0 if spec[Spec.CONFIG] == present[Spec.CONFIG] else -len(revisions)
        tag = tags[release] if release < len(tags) else version(scene, component, release)
        cause = f"release {tag}" if field is Spec.REVISION else "config change"
        if spec[field] == present[field]:  # The change log knows only the latest of each kind.
            cause += f": {summary(scene, past, component, field)}"
        own, hashed = Version(release, int(spec[Spec.CONFIG])), hash_of(scene, component, rollout, release)
        revisions.insert(0, Revision(own, hashed, edited_s[field], cause))
        if not spec[field]:
            return revisions
        spec[field] -= 1.0
        edited_s[field] = founded_s(scene, component)
