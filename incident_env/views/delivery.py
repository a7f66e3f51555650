"""CI/CD as its own pages show it: a pipeline's runs, and the audit log."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.noise import VIEW_STREAMS
from incident_env.engine.tables import array
from incident_env.views.changes import latest_edits
from incident_env.world.draws import Draws
from incident_env.world.scene import Scene
from incident_env.world.system import Component

RUNS_SHOWN = 8
BROKEN_COMMITS = 0.04  # share whose tests fail for good reason, which hurts nobody

_STEPS = {"secret": "log in", "action": "run action", "cache": "restore cache"}
_EVENTS = {
    "pipeline": {Spec.REVISION: "workflow edited", Spec.CONFIG: "settings changed"},
    "secret": {Spec.CREDENTIAL: "secret rotated"},
    "action": {Spec.PIN: "tag resolves to another commit"},
    "cache": {Spec.CONTENTS: "entries overwritten"},
    "runner": {Spec.HOSTS: "hosts registered"},
}


class _Step(NamedTuple):
    name: str
    uses: str | None
    failure: float


def runs(scene: Scene, pipeline: Component) -> dict[str, Any]:
    """Runs drawn from the engine's own rates. One that fails is tried once more on the same commit."""
    draws = Draws(scene.key, VIEW_STREAMS + scene.tick * len(scene.system.components) + pipeline.index)
    steps = list(_steps(scene, pipeline))
    rows: list[dict[str, Any]] = []
    while len(rows) < RUNS_SHOWN:
        commit, broken = f"{int(draws.share() * 16**7):07x}", draws.share() < BROKEN_COMMITS
        for attempt in (1, 2):
            failed = next(
                (step for step in steps if draws.share() < step.failure or (broken and step.name == "test")),
                None,
            )
            outcome = {"failed_step": failed and failed.name, "uses": failed and failed.uses}
            rows.append({"commit": commit, "attempt": attempt, **outcome})
            if not failed:
                break
    return {"service": pipeline.name, "runs": rows[:RUNS_SHOWN]}


def _steps(scene: Scene, pipeline: Component) -> Iterator[_Step]:
    groups, endpoint = array(scene.world.groups), pipeline.endpoints[0]
    levers, calls = groups["levers"][pipeline.groups.start], array(scene.world.calls)
    yield _Step("start", None, groups["refused"][pipeline.groups.start])
    yield _Step("assume role", None, levers[Lever.DENIED])
    for index, link in enumerate(scene.system.links):
        if link.caller is endpoint and not link.spec.soft:
            used = link.callee.component
            garbled = groups["levers"][used.groups.start, Lever.BAD_PAYLOAD] * (used.spec.kind not in QUEUES)
            error = 1.0 - (1.0 - calls["error"][index]) * (1.0 - garbled)
            yield _Step(_STEPS.get(used.spec.kind, "run job"), used.name, error)
    yield _Step("install dependencies", None, levers[Lever.BAD_SETTING])
    yield _Step("test", None, levers[Lever.EXCEPTION])
    yield _Step("canary gate", None, levers[Lever.LOCK_WAIT] > 0.0)


def audit_log(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """The latest event of each kind, guilty and innocent alike."""
    rows = latest_edits(scene, component, "event", lambda each: _EVENTS.get(each.spec.kind, {}))
    return {"service": component.name if component else "all", "events": rows}
