"""Following an episode step by step, whoever plays it, and putting the runbook's next step into words."""

from incident_env import Observation

from . import remarks
from .console import Console, Step, is_a_look
from .diagnosis import false_alarm
from .method import Investigation
from .mistakes import tempting

QUIET_LOOKS = 4  # after which trouble that comes and goes would have been back


class Narrator:
    """The method waits at the step that it has asked for, until that is played or a remedy outdates it."""

    def __init__(self, console: Console) -> None:
        self._console, self._method = console, Investigation(console)
        self._steps = self._method.run()
        self._asked = self._chosen = Step({}, "")
        self._remark, self._were_alerts_firing = "", False
        self._kinds_of_look: set[str] = set()

    def next(self, played: dict[str, str], observation: Observation) -> Step:
        """Its reasoning is a remark on what `played` showed, any conclusions, and then the step's purpose."""
        console, method = self._console, self._method
        if console.taken == 1:
            self._remark, aside = remarks.on_the_page(observation.data), ""
            self._ask(next(self._steps))
        else:
            method.is_confirmed |= bool(console.alerts)
            self._remark = self._remark_on(played, observation)
            aside = self._follow(played, observation)
        self._chosen = self._interruption() or self._asked._replace(
            reason=f"{aside} {self._asked.reason}".strip()
        )
        return self._told(self._chosen)

    def mistakes(self) -> list[Step]:
        method = self._method
        return [*map(self._told, tempting(self._console, method.repair, method.search.trail, self._chosen))]

    def _told(self, step: Step) -> Step:
        return Step(step.action, f"{self._remark} {step.reason}".strip())

    def _ask(self, step: Step) -> None:
        self._asked = Step(step.action, " ".join([*self._console.take_notes(), step.reason]))
        self._were_alerts_firing = bool(self._console.alerts)

    def _remark_on(self, played: dict[str, str], observation: Observation) -> str:
        console, shown, action_type = self._console, observation.data, played.get("action_type", "")
        if "error" in shown or not action_type:
            return "That was no valid action, and it showed nothing new."
        if action_type == "shell":
            return "I do not go by a command's output."
        if not is_a_look(action_type):
            return remarks.on_a_change(observation.message, console.alerts)
        self._kinds_of_look.add(action_type)
        suspect = self._method.repair.suspect
        words = console.pages.vocabulary(suspect.fault_type) if suspect else []
        return remarks.on_a_look(action_type, console.reading(shown), observation.message, words)

    def _follow(self, played: dict[str, str], observation: Observation) -> str:
        """Take in a step. If it was not the one asked for, this returns a word on that."""
        console, method, shown = self._console, self._method, observation.data
        action_type, target = played.get("action_type", ""), played.get("target", "")
        is_valid = bool(action_type) and "error" not in shown
        is_as_asked = is_valid and _essence(played) == _essence(self._asked.action)
        if is_as_asked and not method.may_have_been_cured():
            self._ask(self._steps.send(shown))
            return ""
        is_outdated = False
        if is_valid and is_a_look(action_type):
            console.take_in(action_type, target, shown)
        elif is_valid and action_type in ("wait", "shell"):
            console.outdate("wait", target, shown)
        elif is_valid:
            is_outdated = method.take_in_remedy(action_type, target, shown)
        asked = self._asked.action["action_type"]
        # It asks to wait or to declare on the strength of the alerts, which may have changed since.
        is_outdated |= asked in ("wait", "declare_rca") and bool(console.alerts) != self._were_alerts_firing
        if is_outdated or method.may_have_been_cured():
            self._steps = method.resume()
            self._ask(next(self._steps))
            return ""
        is_a_detour = (
            is_valid and asked != "declare_rca" and _essence(played) != _essence(self._chosen.action)
        )
        return "That does not settle the open question, so I go back to it." if is_a_detour else ""

    def _interruption(self) -> Step | None:
        console, method = self._console, self._method
        if not console.left:
            return method.declaring("This is the last step, so I declare what I have.")
        if method.is_confirmed or console.taken <= QUIET_LOOKS:
            return None
        if console.taken == QUIET_LOOKS + 1 or len(self._kinds_of_look) < 2:  # as a declaration needs
            return method.watching()
        return Step({"action_type": "declare_rca", "target": "none"}, false_alarm(console))


def _essence(action: dict[str, str]) -> tuple[str, ...]:
    action_type = action.get("action_type", "")
    fields = {"wait": (), "scale_service": ("target", "replicas")}.get(action_type, ("target",))
    return action_type, *(action.get(name, "") for name in fields)
