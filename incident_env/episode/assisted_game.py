"""The rules of an assisted task, for an episode to play by."""

from incident_env.catalog.task import Task
from incident_env.episode.actions import Action, Unreadable
from incident_env.episode.arguments import Arguments
from incident_env.episode.declaration import read_declaration
from incident_env.episode.grader import Grade, Grader
from incident_env.episode.records import Result
from incident_env.episode.resolution import offered_actions
from incident_env.episode.rewards import Tally
from incident_env.episode.sandbox import Outcome, Sandbox
from incident_env.incidents.answer import Incident
from incident_env.rules.moves import Move, Verb
from incident_env.views import text

_INVALID, _DECLARE = Move(Verb.INVALID.value), Move(Verb.DECLARE.value)


class AssistedGame(Sandbox):
    """A sandbox with causes to declare. Its grader counts the steps itself."""

    def __init__(self, task: Task, incident: Incident, arguments: Arguments) -> None:
        shaped, max_steps = arguments.reward == "shaped", arguments.max_steps or task.max_steps
        grader = Grader(incident.simulation, incident.truth, max_steps, shaped=shaped, classic=task.classic)
        super().__init__(incident.simulation, offered_actions(task, arguments), grader)
        self._family, self.topology, self.unseen = task.family, incident.topology, incident.unseen

    def declare(self, action: Action, steps: int) -> Outcome:
        claims = read_declaration(action, self.scene.system, self._family)
        self.grader.claim(list(claims.values()))
        data = {"declared": list(claims)}
        return Outcome(text.declaration_text(data), data, self.grader.play_one(_DECLARE))

    def give_up(self, steps: int) -> Grade:
        return self.grader.play_one(_DECLARE)

    def waste_step(self) -> Grade:
        return self.grader.play_one(_INVALID)

    def format_error(self, sent: Unreadable) -> Outcome:
        message = (
            f'Format error: {sent.reason}. Send one like {{"action_type": "ACTION", "target": "SERVICE"}}.'
        )
        data = {"error": sent.reason, "format_error": True}
        if self._family.classic:
            gateway = self.scene.system.entries[0].component.name
            shown, metrics = self.look(Action("check_metrics", gateway))
            message, data = f"{message} Played check_metrics on {gateway} instead.\n{shown}", metrics | data
        return Outcome(message, data, self.waste_step())

    def tally(self, steps: int, *, ended: bool) -> Tally:
        return self.grader.tally(ended)

    def result(self, steps: int, *, declared: bool) -> Result:
        return self.grader.result(self._family.fault_types, declared=declared)
