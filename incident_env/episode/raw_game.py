"""The rules of a raw task, for an episode to play by."""

from itertools import zip_longest

from incident_env.catalog.actions import SHELL
from incident_env.collector import collector_paused
from incident_env.engine.state import TICK_S
from incident_env.episode import commands
from incident_env.episode.actions import COMMANDS, FALSE_ALARM, Action, BadAction, Unreadable
from incident_env.episode.arguments import Arguments
from incident_env.episode.grader import Grade
from incident_env.episode.records import HardResult, ObjectCause, Result
from incident_env.episode.rewards import Tally
from incident_env.episode.rounds import RawRound
from incident_env.episode.sandbox import Outcome, closed
from incident_env.errors import InputError, unknown_name
from incident_env.kube import loop
from incident_env.raw.answers import Claim, read_claim
from incident_env.raw.incident import RawIncident
from incident_env.raw.score import score_of
from incident_env.rules.ledger import MAX_CLAIMS, Event
from incident_env.rules.table import WAIT_S
from incident_env.views.text import declaration_text, wait_text

_OFFERED = (SHELL, "wait", "declare_rca")


class RawGame:
    def __init__(self, incident: RawIncident, arguments: Arguments) -> None:
        self._incident, self._max_steps = incident, arguments.max_steps or 1
        self.cluster, self.scene = incident.cluster, incident.cluster.scene
        self.topology, self.unseen = incident.topology, incident.unseen
        self._session = commands.Session()
        self._claims: list[Claim] | None = None
        self._result: Result | None = None

    def told(self) -> dict[str, object]:
        """What its briefing has of its own. A person's report takes the place of the alerts."""
        report, hint = self._incident.report, self._incident.hint
        return ({"alerts": [], "report": report} if report else {}) | ({"hint": hint} if hint else {})

    def round(self) -> RawRound:
        return RawRound(self.cluster)

    def play(self, action: Action, *, reworded: bool = True) -> Outcome:
        if action.action_type in COMMANDS:
            round = self.round()
            return closed(round, commands.play(action, round, self._session), reworded=reworded)
        if not action.action_type:
            raise BadAction(f"action_type is missing: choose from {', '.join(_OFFERED)}")
        if action.action_type != "wait":
            raise BadAction(unknown_name("action_type", action.action_type, _OFFERED))
        loop.advance(self.cluster, int(WAIT_S / TICK_S))
        data = {"waited_s": WAIT_S}
        return Outcome(wait_text(data), data, (0.0, Event.WAITED.value))

    def declare(self, action: Action, steps: int) -> Outcome:
        claims = claims_of(action)
        data = {"declared": [*map(str, claims)] or [FALSE_ALARM]}
        return Outcome(declaration_text(data), data, self._end(claims, steps))

    def give_up(self, steps: int) -> Grade:
        return self._end(None, steps)

    def waste_step(self) -> Grade:
        return self.round().close(failed=True)

    def format_error(self, sent: Unreadable) -> Outcome:
        message = (
            f'Format error: {sent.reason}. Send one like {{"action_type": "shell", "command": "COMMAND"}}.'
        )
        return Outcome(message, {"error": sent.reason, "format_error": True}, self.waste_step())

    def tally(self, steps: int, *, ended: bool) -> Tally:
        """No looks or remedies are counted here, and whether a repair lasts is known only at the end."""
        blank = Tally(*[0] * len(Tally._fields))._replace(steps=steps / self._max_steps)
        if not (ended and (result := self._result)):
            return blank._replace(ended=int(ended), undeclared=int(ended))
        return blank._replace(
            repaired=result.recovered,
            ended=1,
            score=result.score,
            found=result.found,
            success=int(result.success),
            undeclared=int(self._claims is None),
            dismissed=int(self._claims == [] and bool(result.causes)),
        )

    def result(self, steps: int, *, declared: bool) -> Result:
        if self._result is None:
            self._end(None, steps)
        assert self._result
        return self._result

    @collector_paused()
    def _end(self, claims: list[Claim] | None, steps: int) -> Grade:
        self._claims, score = claims, score_of(self._incident, claims, steps / self._max_steps)
        causes = [
            ObjectCause(
                service=each.service,
                fault_type=each.fault_type,
                object=str(each.answers[0].name),
                field=next(iter(each.answers[0].fields), None),
            )
            for each in self._incident.causes
        ]
        self._result = Result(**score._asdict(), rca_correct=score.found == 1.0, causes=[*causes])
        if reference := [each._asdict() for each in self._incident.reference]:
            proven = {"hardness": self._incident.hardness, "reference": reference}
            self._result = HardResult.model_validate(dict(self._result) | proven)
        return score.score, Event.DECLARED.value


def claims_of(action: Action) -> list[Claim]:
    """None of them, for a false alarm."""
    targets, fields = (
        [each.strip() for each in text.split(",")] for text in (action.target.rstrip(", "), action.field)
    )
    if not any(targets):
        raise BadAction(
            "declare_rca needs a target: the object at fault, as KIND/NAME or NAMESPACE/KIND/NAME"
        )
    if len(targets) > MAX_CLAIMS:
        raise BadAction(f"declare_rca takes at most {MAX_CLAIMS} targets")
    if FALSE_ALARM in targets:
        if set(targets) != {FALSE_ALARM}:
            raise BadAction(f"the target '{FALSE_ALARM}' says that nothing is wrong, and must stand alone")
        return []
    if any(fields) and len(fields) != len(targets):
        raise BadAction(
            f"declare_rca has {len(targets)} targets and {len(fields)} fields: "
            "give null for a target that has none"
        )
    try:
        return [
            read_claim(target, field)
            for target, field in zip_longest(targets, fields[: len(targets)], fillvalue="")
        ]
    except InputError as error:
        raise BadAction(str(error)) from None
