"""The incidents of a task that names its topology and its causes."""

from incident_env.catalog.loader import Catalog
from incident_env.catalog.mechanism import Form, Seat
from incident_env.catalog.task import Cause, Task
from incident_env.errors import InputError
from incident_env.incidents.answer import Incident, truth_of
from incident_env.incidents.change_notes import ChangeNotes
from incident_env.incidents.placement import Placement, Setting, Shape, page, simulate
from incident_env.incidents.reach import peers
from incident_env.world.draws import Draws
from incident_env.world.scene import Sight
from incident_env.world.system import System

LATEST_PAGE_S = 3600.0

_TRIAL_S, _LASTING_TICKS = 600.0, 4


class ScriptedScenario:
    def __init__(self, catalog: Catalog, task: Task) -> None:
        assert task.topology, "a task without a recipe has one"
        self.task, self._topology = task, task.topology
        self._catalog = catalog
        topology = catalog.topology(task.topology)
        services = topology.services
        forms = [
            self._form(
                cause.fault_type, services[cause.service].kind, cause.peer and services[cause.peer].kind
            )
            for cause in task.causes
        ]
        forms = [_as_scripted(form, cause) for form, cause in zip(forms, task.causes, strict=True)]
        self._system = System(catalog, topology)
        names = (*task.family.fault_types, *(decoy.fault_type for decoy in task.decoys))
        notes = ChangeNotes([*map(catalog.mechanism, dict.fromkeys(names))])
        sight = Sight(service_alerts=tuple(task.service_alerts), change_notes=notes.texts)
        self._setting = Setting(sight, notes)
        self._causes = list(map(self._place, task.causes, forms))
        by_query = [cause.confirm_by_query for cause in task.causes]
        self._truth = truth_of(self._causes, task.family.fault_types, by_query)
        self._decoys = [[self._decoy(each.fault_type, name) for name in each.among] for each in task.decoys]
        self._check_health()

    def stage(self, draws: Draws, key: int) -> Incident:
        decoys = [*map(draws.choice, self._decoys)]
        traffic = draws.between(*self.task.traffic)
        simulation = simulate(self._system, self._causes, decoys, key, traffic, self._setting)
        return Incident(simulation, self._truth, self._causes, self._topology)

    def start(self, key: int) -> Incident:
        """The incident as it stands when the agent is paged."""
        draws = Draws(key)
        incident = self.stage(draws, key)
        if not page(incident.simulation, self._causes, draws, LATEST_PAGE_S):
            raise InputError(f"the causes of task '{self.task.id}' hurt no user in an hour; make them larger")
        return incident

    def _form(self, fault_type: str, kind: str, peer_kind: str | None = None) -> Form:
        form = self._catalog.mechanism(fault_type).form(kind, peer_kind)
        assert form, "the loader has checked this"
        return form

    def _decoy(self, fault_type: str, name: str) -> Placement:
        service = self._system.components[name]
        return Placement(Shape(fault_type, self._form(fault_type, service.spec.kind)), service, Seat.PROCESS)

    def _place(self, cause: Cause, form: Form) -> Placement:
        shape, service = Shape(cause.fault_type, form), self._system.components[cause.service]
        if not (form.peer and cause.peer):
            return Placement(shape, service, cause.seat)
        peer, calls = self._system.components[cause.peer], peers(self._system, service, form.peer)
        if peer not in calls:
            raise InputError(
                f"in task '{self.task.id}', {peer.name} is no {form.peer.side} of {service.name}"
            )
        return Placement(shape, service, cause.seat, peer, calls[peer])

    def _check_health(self) -> None:
        """Nobody could mend an incident whose users are hurt without its causes."""
        for decoys in ([], *([decoy] for places in self._decoys for decoy in places)):
            simulation = simulate(self._system, [], decoys, 0, self.task.traffic[1])
            if simulation.advance_until_hurt(_LASTING_TICKS, _TRIAL_S):
                why = "a decoy hurts" if decoys else f"topology '{self._topology}' is overloaded, and hurts"
                raise InputError(f"in task '{self.task.id}', {why} users without any cause")


def _as_scripted(form: Form, cause: Cause) -> Form:
    """With the task's own sizes, each for whichever of the two services has that lever."""
    theirs = {
        lever: sizes for lever, sizes in cause.levers.items() if form.peer and lever in form.peer.levers
    }
    own = {lever: sizes for lever, sizes in cause.levers.items() if lever not in theirs}
    peer = form.peer and form.peer.model_copy(update={"levers": form.peer.levers | theirs})
    pods = "canary" if cause.canary else form.pods
    return form.model_copy(update={"levers": form.levers | own, "peer": peer, "pods": pods})
