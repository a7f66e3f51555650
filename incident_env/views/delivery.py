"""CI/CD as its own pages show it: a pipeline's runs, and the audit log."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import QUEUES
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.noise import VIEW_STREAMS
from incident_env.telemetry.wording import message_of
from incident_env.views.changes import latest_edits
from incident_env.world.draws import Draws
from incident_env.world.names import trait
from incident_env.world.scene import Scene
from incident_env.world.system import Component

RUNS_SHOWN = 8
BROKEN_COMMITS = 0.04  # share whose tests fail for good reason, which hurts nobody

_STEPS = {"secret": "log in", "action": "run action", "cache": "restore cache"}
_TEST = "test"
_ONE_STEP = {"run": [Condition.CALL_DENIED, Condition.BAD_SETTING, Condition.EXCEPTION, Condition.LOCK_WAIT]}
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
    condition: Condition | None = None  # of the pipeline itself


def runs(scene: Scene, pipeline: Component) -> dict[str, Any]:
    """Runs drawn from the engine's own rates. One that fails is tried once more on the same commit."""
    draws = Draws(scene.key, VIEW_STREAMS + scene.tick * len(scene.system.components) + pipeline.index)
    steps = list(_steps(scene, pipeline))
    rows: list[dict[str, Any]] = []
    while len(rows) < RUNS_SHOWN:
        commit, broken = f"{int(draws.share() * 16**7):07x}", draws.share() < BROKEN_COMMITS
        for attempt in (1, 2):
            failed = next(
                (step for step in steps if draws.share() < step.failure or (broken and step.name == _TEST)),
                None,
            )
            outcome = {"failed_step": failed and failed.name, "uses": failed and failed.uses}
            said = failed and (failed.condition or (Condition.EXCEPTION if failed.name == _TEST else None))
            outcome["message"] = message_of(scene, pipeline, said, int(commit, 16)) if said else None
            rows.append({"commit": commit, "attempt": attempt, **outcome})
            if not failed:
                break
    return {"service": pipeline.name, "runs": rows[:RUNS_SHOWN]}


def _steps(scene: Scene, pipeline: Component) -> Iterator[_Step]:
    """It fetches what it uses, and then runs its runtime's steps. A condition stops one that it can."""
    group, endpoint = scene.group_frames(pipeline, scene.tick)[0], pipeline.endpoints[0]
    yield _Step("start", None, group.refused)
    for index, link in enumerate(scene.system.links):
        if link.caller is endpoint and not link.spec.is_optional:
            used, call = link.callee.component, scene.call(scene.tick, index)
            failed = (call.failed - call.unsent) / max(1.0 - call.unsent, 1e-9)  # The rest are its own doing.
            garbled = call.garbled * (used.spec.kind not in QUEUES)
            yield _Step(
                _STEPS.get(used.spec.kind, "run job"), used.name, 1.0 - (1.0 - failed) * (1.0 - garbled)
            )
    steps = pipeline.runtime.steps or _ONE_STEP
    for name, conditions in steps.items():
        for condition in [each for each in conditions if group.conditions >> each & 1]:
            able = [step for step, stoppers in steps.items() if condition in stoppers]
            if name == able[int(len(able) * trait(scene, pipeline.name, int(condition)))]:
                yield _Step(name, None, group.shares[condition], condition)
    yield _Step(_TEST, None, 0.0)


def audit_log(scene: Scene, component: Component | None = None) -> dict[str, Any]:
    """The latest event of each kind, guilty and innocent alike."""
    rows = [
        {"service": each.name, "event": _EVENTS[each.spec.kind][field], "age_s": age_s}
        for age_s, each, field in latest_edits(scene, component, lambda each: _EVENTS.get(each.spec.kind, {}))
    ]
    return {"service": component.name if component else "all", "events": rows}
