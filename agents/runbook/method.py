"""The method: start at an alert, find a cause, mend it, and go on for as long as alerts are firing."""

from . import readings, signs
from .console import LOOK_S, WAIT_S, Console, Step, Steps
from .diagnosis import explanation, false_alarm, outlook
from .others import OthersRemedies
from .pages import Finding
from .readings import Data
from .repair import Plan, Repair, declaring
from .search import Search

WATCHES = 2
DEAD_ENDS = 2  # after which the search is begun again
DRAINED_WITHIN_S = 900


class Investigation:
    def __init__(self, console: Console) -> None:
        self._console = console
        self.search, self.repair, self._others = Search(console), Repair(console), OthersRemedies(console)
        self.is_confirmed = False  # by an alert that has fired since the page
        self._involved: set[str | None] = set()  # causes and their peers
        self._is_checking_others = False

    def run(self) -> Steps[None]:
        console = self._console
        trouble = yield from self._follow(console.alerts)
        yield from self._work_on(trouble or (yield from self._alerting(console.briefing["alerts"][0])))

    def resume(self) -> Steps[None]:
        """Begin again after somebody else has changed the system, with all that is known so far."""
        self._is_checking_others = True
        self._console.take_notes()
        yield from self._others.undo_harm()
        if not self.is_confirmed:
            self._is_checking_others = False
            yield from self.run()
        trouble = yield from self._verify()
        if not (self._console.alerts or self.repair.causes) and (cured := self._others.likeliest()):
            self.repair.blame(cured)
        self._others.dismiss()
        self._is_checking_others = False
        yield from self._work_on(trouble) if trouble or self.repair.causes else self.run()

    def take_in_remedy(self, action_type: str, target: str, shown: Data) -> bool:
        """Of one that it did not ask for. Returns whether that outdates the step that it did ask for."""
        console, repair, suspect = self._console, self.repair, self.repair.suspect
        if self.is_confirmed and "blocked_by" not in shown:
            self._others.note(action_type, target)
            repair.tried.add((target, action_type))
            if suspect and suspect.service == target and target not in repair.causes:
                repair.blame(suspect._replace(remedy=f"The remedy was {action_type} on {target}."))
        console.outdate(action_type, target, shown)
        at_hand = {*self.search.trail[-1:], *((suspect.service, suspect.peer) if suspect else ())}
        return bool(console.shed or console.stopped or target in at_hand)

    def may_have_been_cured(self) -> bool:
        """By a remedy that it had passed over as beside the point."""
        is_open = not (self._console.alerts or self.repair.causes or self._is_checking_others)
        return is_open and self._others.likeliest() is not None

    def declaring(self, occasion: str = "") -> Step:
        console, repair = self._console, self.repair
        if not (self.is_confirmed or repair.causes):
            hasty = "No alert has been seen to fire since the page, so I declare a false alarm."
            return Step(declaring({}), f"{occasion} {hasty}" if occasion else false_alarm(console))
        diagnoses = list(repair.diagnoses.values())
        if (unmended := repair.mending or repair.suspect) and unmended.service not in repair.causes:
            diagnoses.append(unmended)
        if diagnoses:
            explained = [explanation(each, console) for each in diagnoses]
            action = declaring({each.service: each.fault_type for each in diagnoses})
        else:
            name = repair.unexplained or [console.briefing["alerts"][0]["service"], *self.search.trail][-1]
            explained = [
                f"The trouble is real, and I have traced it as far as {name}. The fault type is a guess."
            ]
            action = declaring({name: console.briefing["fault_types"][0]})
        return Step(action, " ".join([occasion, *explained, outlook(console)]).strip())

    def watching(self) -> Step:
        look = ("read_logs", "check_health")[self._console.taken % 2]
        target = self._console.briefing["alerts"][0]["service"]
        reason = (
            "No alert has fired since the page. Either that was a passing blip or the fault comes and goes, "
            f"so I touch nothing and watch {target} a little longer: a real fault will be back."
        )
        return Step({"action_type": look, "target": target}, reason)

    def _work_on(self, trouble: Data | None) -> Steps[None]:
        console, first = self._console, self._console.briefing["alerts"][0]
        for _ in range(1 + DEAD_ENDS):
            while trouble and (plan := (yield from self._plan(trouble))):
                if (yield from self._is_real()):
                    yield from self._carry_out(plan)
                trouble = yield from self._verify()
            if not trouble:
                break
            console.forget()
            is_over = self.repair.causes and not console.alerts
            trouble = None if is_over else (yield from self._follow(console.alerts or [first]))
        yield from self._is_real()
        if not console.alerts:
            yield from self._sweep()
        console.take_notes()
        yield self.declaring("I have nothing left to try." if trouble else "")

    def _plan(self, trouble: Data) -> Steps[Plan | None]:
        console, self.repair.suspect = self._console, None
        finding = yield from self.search.trace(trouble)
        if console.kinds.get(finding.service) == "gateway" and "own_errors" in finding.signs:
            console.note(f"The trail ends at {finding.service}, which only passes on the trouble of others.")
        elif plan := (yield from self.repair.plan(finding, self.search.trail)):
            return plan
        console.note(f"I set {finding.service} aside and search again.")
        self.search.ruled_out.add(finding.service)
        self.repair.suspect = None
        return None

    def _is_real(self) -> Steps[bool]:
        """Nothing is touched for an alert that has not fired since the page, or has ended since a repair."""
        while not self.is_confirmed:
            yield self.watching()
        return bool(self._console.alerts or not self.repair.causes or self._console.has_seen_a_lull)

    def _carry_out(self, plan: Plan) -> Steps[None]:
        self._involved |= {plan.finding.service, plan.finding.peer}
        if pipeline := (yield from self.repair.carry_out(plan)):
            reason = (
                f"The rollback cannot ship while {pipeline} is broken, so that is a second cause and comes "
                "first. Its dashboard will show whether the fault is its own or in something that it uses."
            )
            if first := (yield from self._plan((yield from self._console.metrics(pipeline, reason)))):
                yield from self.repair.carry_out(first)
                yield from self.repair.carry_out(plan)

    def _follow(self, alerts: list[Data]) -> Steps[Data | None]:
        """The metrics of a service in trouble. An alert that quotes no figure is about work in a queue."""
        measured = [alert for alert in alerts if any(map(str.isdigit, alert["summary"]))]
        if measured:
            return (yield from self._alerting(measured[0 if self.repair.causes else -1]))
        return (yield from self._late_queue())

    def _alerting(self, alert: Data) -> Steps[Data]:
        name = alert["service"]
        doubt = f"The cause may be in {name} or anywhere behind it."
        if self.repair.causes:
            doubt = "So either the remedy missed, or there is a further cause."
        reason = (
            f"{doubt} The dashboard of {name} will show whether its own figures have moved, or those of a "
            "call."
        )
        return self._console.metrics(name, reason)

    def _late_queue(self) -> Steps[Data | None]:
        """The one that is furthest past its objective, unless it is only working off what has piled up."""
        console = self._console
        if not console.can("check_lag"):
            return None
        reason = (
            "No alert quotes failing or slow requests, so work may be piling up in a queue. The lag of all "
            "will show which, if any."
        )
        queues = (yield from console.look("check_lag", "all", reason))["queues"]
        late = [each for each in queues if each["lag_s"] > each["objective_s"]]
        for queue in sorted(
            late, key=lambda each: (_drains_in_time(each), -each["lag_s"] / each["objective_s"])
        ):
            name = queue["service"]
            metrics = yield from console.metrics(
                name,
                f"{name} is behind its objective. It may be failing, short of CPU, held up by a call, or "
                "only catching up, and its dashboard will show which.",
            )
            is_draining = queue["taken_rate"] > 1.02 * queue["arriving_rate"]
            if not (self.repair.causes and is_draining) or _is_held_up(metrics, queue):
                return metrics
            if name in self._involved and not _drains_in_time(queue):
                yield from console.act(
                    "scale_service",
                    name,
                    f"{name} is sound and catching up, but too much has piled up to be worked off in time. "
                    "More pods will drain it sooner.",
                )
        return None

    def _verify(self) -> Steps[Data | None]:
        """Returns the metrics of a service that is still in trouble."""
        console = self._console
        for _ in range(1 if console.can("wait") else WAIT_S // LOOK_S):
            if console.alerts and console.left > 2:
                yield from self._pause(
                    "Either the remedy missed, or caches and queues need a moment to settle. If it is only "
                    "that, the alert will end while I wait."
                )
        for _ in range(WATCHES):
            if not console.alerts and console.spare > 0:
                yield from self._pause(
                    "Either the cause is gone or it is only masked. A masked fault would be back soon, so "
                    "I watch a little longer."
                )
        return (yield from self._follow(console.alerts)) if console.alerts and console.left > 2 else None

    def _sweep(self) -> Steps[None]:
        """With steps to spare, look for a leak that a cause was hiding, and that has not yet hurt anyone."""
        console = self._console
        others = [name for name in console.briefing["services"] if name not in self.repair.causes]
        for name in others if console.spare >= 2 * len(others) else ():
            metrics = yield from console.metrics(
                name,
                f"One fault can hide another, and I have steps to spare. The dashboard of {name} will show "
                "whether its memory is climbing now that traffic flows.",
            )
            is_leaking = readings.is_filling(metrics) and readings.rise(metrics, "heap_pct") > 0
            if is_leaking and (plan := (yield from self.repair.plan(Finding(name, ("heap_growth",))))):
                yield from self._carry_out(plan)

    def _pause(self, reason: str) -> Steps[None]:
        console = self._console
        console.forget()
        if console.can("wait"):
            yield from console.act("wait", "", reason)
        else:
            yield from console.metrics(console.briefing["alerts"][0]["service"], reason)


def _is_held_up(metrics: Data, queue: Data) -> bool:
    """Whether more is amiss with it than the work of catching up, which may well slow what it calls."""
    waits = any(map(readings.is_noticed, metrics["calls"])) and not _drains_in_time(queue)
    return bool(signs.own_signs(metrics) or readings.rise(metrics, "error_rate") > 0.2 or waits)


def _drains_in_time(queue: Data) -> bool:
    excess = queue["queued_messages"] * (1 - queue["objective_s"] / queue["lag_s"])
    return bool(excess < DRAINED_WITHIN_S * (queue["taken_rate"] - queue["arriving_rate"]))
