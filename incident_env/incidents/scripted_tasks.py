"""The incidents of a task that names its topology and its causes."""

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Form
from incident_env.catalog.task import Task
from incident_env.engine.state import NONE
from incident_env.engine.tables import array, table
from incident_env.errors import InputError
from incident_env.incidents.draws import Draws
from incident_env.incidents.placement import Incident, Placement, page, place, set_scene
from incident_env.incidents.system import System
from incident_env.rules.truth import Cause

LATEST_PAGE_S = 3600.0

_TRIAL_S, _LASTING_TICKS = 600.0, 4


class ScriptedScenario:
    def __init__(self, catalog: Catalog, task: Task) -> None:
        assert task.topology, "a task without a recipe has one"
        self.task, self._topology = task, task.topology
        self._catalog = catalog
        canaries = tuple(cause.service for cause in task.causes if cause.canary)
        self._system = System(catalog, catalog.topology(task.topology), canaries)
        components = self._system.components

        self._truth = table(Cause, len(task.causes))
        self._causes: list[Placement] = []
        for index, cause in enumerate(task.causes):
            component, form = components[cause.service], self._form(cause.fault_type, cause.service)
            sized = form.model_copy(update={"levers": form.levers | cause.levers})
            group = component.groups.stop - 1 if cause.canary else NONE
            self._causes.append(place(sized, component.index, cause.seat, group))
            fault_type = task.family.fault_types.index(cause.fault_type)
            array(self._truth)[index] = index, component.index, fault_type, cause.confirm_by_query
        self._decoys = [
            [place(self._form(decoy.fault_type, name), components[name].index) for name in decoy.among]
            for decoy in task.decoys
        ]
        self._check_health()

    def stage(self, draws: Draws, key: int) -> Incident:
        placements = [*self._causes, *map(draws.choice, self._decoys)]
        scene = set_scene(self._system, placements, key, draws.between(*self.task.traffic))
        return Incident(scene, self._truth, self._topology)

    def start(self, key: int) -> Incident:
        """The incident as it stands when the agent is paged."""
        draws = Draws(key)
        incident = self.stage(draws, key)
        if not page(incident.scene, draws, LATEST_PAGE_S):
            raise InputError(f"the causes of task '{self.task.id}' hurt no user in an hour; make them larger")
        return incident

    def _form(self, fault_type: str, service: str) -> Form:
        form = self._catalog.mechanism(fault_type).form(self._system.components[service].spec.kind)
        assert form, "the loader has checked this"
        return form

    def _check_health(self) -> None:
        """Nobody could mend an incident whose users are hurt without its causes."""
        for decoys in ([], *([decoy] for places in self._decoys for decoy in places)):
            scene = set_scene(self._system, decoys, 0, self.task.traffic[1])
            if scene.advance_until_hurt(_LASTING_TICKS, _TRIAL_S):
                why = "a decoy hurts" if decoys else f"topology '{self._topology}' is overloaded, and hurts"
                raise InputError(f"in task '{self.task.id}', {why} users without any cause")
