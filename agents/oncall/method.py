"""The method: survey, test the likeliest cause by repairing it, undo what did not help, and declare."""

import re
from collections.abc import Callable, Iterable

from . import capacity, changes, hosts, placement, policies, routing, settings, startup, stores, survey
from .hypothesis import Hypothesis
from .scene import Scene
from .terminal import Step, Steps, excerpt, read, run

# These need only the survey.
_RULES: tuple[Callable[[Scene], Iterable[Hypothesis]], ...] = (
    placement.refusals,
    placement.full_quotas,
    placement.closed_nodes,
    placement.preemption,
    placement.unbound_claims,
    startup.rewritten_pods,
    startup.pull_secrets,
    routing.services,
    routing.absent_services,
    routing.ingresses,
    routing.certificates,
    policies.network_policies,
    capacity.too_few_pods,
    capacity.scheduled_clients,
    stores.stuck_consumers,
    changes.template_changes,
    changes.setting_changes,
)
# Each of these takes a step, if the symptoms call for it.
_LOOKS: tuple[Callable[[Scene], Steps[list[Hypothesis]]], ...] = (
    routing.cluster_dns,
    hosts.nodes,
    stores.stores,
    capacity.flags,
    settings.odd_settings,
    capacity.new_clients,
    hosts.pods,
)
_LIKELY, _POSSIBLE = (
    0.58,
    0.1,
)  # A likely cause is tried before any further look, and a possible one after all.
_MORE_WATCHES = 3
_CALM = "ok\nok\nok"
_WATCH = (
    "calm=0; for i in 1 2 3 4 5 6 7 8 9; do sleep 30; firing=$(curl -s $PROMETHEUS_URL/api/v1/alerts"
    " | jq -r '[.data.alerts[] | \"\\(.labels.alertname)=\\(.value | tonumber * 1000"
    ' | round / 1000)"] | join(" ")\');'
    ' echo "${firing:-ok}"; [ -z "$firing" ] && calm=$((calm + 1)) || calm=0;'
    " [ $calm = 3 ] && break; done; true"
)


class Investigation:
    def __init__(self) -> None:
        self._scene = Scene()
        self._page = ""
        self._tried: list[Hypothesis] = []

    def steps(self, page: str) -> Steps[None]:
        self._page = page
        yield from self._survey(page)
        open_ = [each for rule in _RULES for each in rule(self._scene)]
        open_ += yield from startup.failing_starts(self._scene)
        looks = list(_LOOKS)
        if hosts.is_suspected(self._scene):
            # Moving pods off a broken node would clear the alerts, and leave the cause.
            looks.remove(hosts.nodes)
            found = (yield from hosts.full_nodes(self._scene)) or (yield from hosts.nodes(self._scene))
            open_ += [each._replace(weight=2.0) for each in found]
        cause = yield from self._try(open_, _LIKELY)
        for look in looks:
            if not cause:
                open_ += yield from look(self._scene)
                cause = yield from self._try(open_, _LIKELY)
        cause = cause or (yield from self._try(open_, _POSSIBLE))
        yield (_declaration(cause, "Users recovered after this repair.") if cause else self.best_guess())

    def best_guess(self) -> Step:
        if self._tried:
            best = max(self._tried, key=lambda each: each.weight)
            return _declaration(
                best, "No repair cleared the alerts, so I name the cause with the best evidence."
            )
        suspects = self._scene.likeliest(0.0) if self._scene.every("Load") else []
        guess = Hypothesis(suspects[0].target if suspects else "none", None, "", "")
        return _declaration(guess, "I found no cause, so I name the place where the symptoms end.")

    def _survey(self, page: str) -> Steps[None]:
        scene = self._scene
        scene.add(
            (yield from read(survey.WORKLOADS, f"The page says {excerpt(page)}. Which workloads lack pods?"))
        )
        short = [
            f"{each.name} ({each.ready}/{each.want})"
            for each in scene.workloads.values()
            if each.ready < each.want
        ]
        scene.add(
            (yield from read(survey.PODS, f"Short of pods: {_listed(short)}. What state are the pods in?"))
        )
        unwell = [
            f"{each['name']} ({each['unwell']['phase']})" for each in scene.every("Pods") if each["unwell"]
        ]
        scene.add(
            (yield from read(survey.EVENTS, f"Unwell: {_listed(unwell)}. Warnings and nodes may say why."))
        )
        reasons = _listed(each["reason"] for each in scene.every("Event"))
        reason = f"Warnings: {reasons}. Which calls fail, or are slower than they were?"
        scene.add((yield from read(survey.CALLS, reason)))
        failing = _listed(
            f"{each.get('name')} to {each['peer']}"
            for each in scene.every("Call")
            if each.get("failing", 0) > 1
        )
        scene.add(
            (yield from read(survey.LOAD, f"Failing calls: {failing}. Is anything throttled, full or late?"))
        )
        hot = _listed(each.get("name", "") for each in scene.every("Load") if each.get("throttled", 0) > 0.3)
        scene.add(
            (
                yield from read(
                    survey.LOGS, f"Throttled: {hot}. Repeated errors in the logs will say how calls fail."
                )
            )
        )
        lead = scene.symptom(next(iter(scene.suspects))) if scene.suspects else "no workload stands out"
        reason = (
            f"The best lead: {excerpt(lead, 220)}. Do Services, ingresses and policies let calls through?"
        )
        scene.add((yield from read(survey.ROUTES, reason)))
        reason = "Do quotas, webhooks, autoscalers, claims or scheduled jobs act on the suspects?"
        scene.add((yield from read(survey.POLICIES, reason)))
        reason = f"The suspects are {_listed(scene.suspects)}. Which fields changed, in them and elsewhere?"
        scene.add((yield from read(survey.CHANGES, reason)))

    def _try(self, hypotheses: list[Hypothesis], least: float) -> Steps[Hypothesis | None]:
        for each in sorted(hypotheses, key=lambda each: -each.weight):
            if each.weight < least or any(each.repair == done.repair for done in self._tried):
                continue
            self._tried.append(each)
            reason = f"{each.evidence} I repair {each.target}, and watch whether the alerts clear."
            text = yield from run(f"{each.repair}; {_WATCH}", reason)
            for _ in range(_MORE_WATCHES):
                if _CALM not in text and (_is_easing(text) or self._is_draining(text)):
                    reason = f"It is easing: {excerpt(_readings(text)[-1])}. I keep watching."
                    text = yield from run(_WATCH, reason)
            if _CALM in text or self._is_draining(text):
                return each
            if each.undo:
                still = excerpt(next(reversed(_readings(text)), text))
                yield from run(each.undo, f"The alerts still say {still}, so I undo my change.")
        return None

    def _is_draining(self, text: str) -> bool:
        """Requests were failing or slow, and all that is left is the work that queued up meanwhile."""
        last = _readings(text)[-3:]
        is_only_late = bool(last) and all(re.fullmatch(r"ok|\w*Delayed=\S+", each) for each in last)
        return is_only_late and bool(re.search("failing|latency", self._page))


def _readings(text: str) -> list[str]:
    return re.findall(r"(?m)^(?:ok|\w+=[\d.]+.*)$", text)


def _is_easing(text: str) -> bool:
    levels = [sum(map(float, re.findall(r"=([\d.]+)", each))) for each in _readings(text)]
    return len(levels) > 3 and (not min(levels[-2:]) or levels[-1] < 0.8 * levels[-4])


def _listed(names: Iterable[str]) -> str:
    return ", ".join(list(dict.fromkeys(names))[:5]) or "none"


def _declaration(cause: Hypothesis, reason: str) -> Step:
    action = {"action_type": "declare_rca", "target": cause.target, "summary": cause.evidence[:500] or reason}
    return Step(
        action | ({"field": cause.field} if cause.field else {}), f"{cause.evidence} {reason}".strip()
    )
