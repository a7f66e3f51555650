"""A service's agent, which picks a routine by the words of its order."""

import re
from collections.abc import Callable, Sequence

from incident_env.learning.model_free.explorer import Explorer, Stuck
from incident_env.learning.model_free.routines import Routines
from incident_env.learning.roles.budgeted_shell import BudgetedShell, OutOfSteps
from incident_env.learning.roles.interfaces import Order, OrderReport
from incident_env.learning.roles.skills import LearntSkill

_DEPLOYMENT = "deployment/{service}"

# The first that matches is run, with the pattern's groups. One that returns False is not done yet.
_ROUTINES: dict[str, Callable[..., object]] = {
    r"create the deployment .* (\d+) replicas of the image ([\w./:-]+)": Routines.create,
    r"environment variable (\w+=\w+)": lambda do, pair: do.kubectl(f"set env {_DEPLOYMENT} {pair}"),
    r"autoscal.* (\d+) to (\d+) replicas at (\d+)%": lambda do, fewest, most, cpu: do.kubectl(
        f"autoscale {_DEPLOYMENT} --min={fewest} --max={most} --cpu-percent={cpu}"
    ),
    r"^scale .* (\d+) replicas": lambda do, count: do.kubectl(f"scale {_DEPLOYMENT} --replicas={count}"),
    r"^roll back": lambda do: do.kubectl(f"rollout undo {_DEPLOYMENT}"),
    r"^restart": lambda do: do.kubectl(f"rollout restart {_DEPLOYMENT}"),
    r"^(annotate|label) .* with (\w+=[\w-]+)": lambda do, verb, pair: do.kubectl(
        f"{verb.lower()} {_DEPLOYMENT} {pair} --overwrite"
    ),
    r"usual names .* kubectl": Routines.guess_pods,
    r"usual names .* query": Routines.guess_series,
    r"^raise the memory limit": Routines.raise_memory,
    r"p99 .* under (\d+) ms": Routines.lower_p99,
    r"cpu .* under ([1-9]\d*)%": Routines.lower_cpu,
    r"anything wrong": Routines.detect,
    r"name the cause": Routines.explain,
    r"\brepair\b": Routines.repair,
    r"\bhealth\b": Routines.health,
    r"\bperformance\b": Routines.performance,
    r"\bp(\d\d)\b": Routines.latency,
    r"by (?:http )?status": lambda do: do.requests("sum by (STATUS) (rate(METRIC_count{OWN}[5m]))"),
    r"requests .* pod": lambda do: do.requests("sum by (pod) (rate(METRIC_count{OWN}[5m]))"),
    r"\b(?:series|labels)\b.*prometheus|prometheus.*\b(?:series|labels)\b": Routines.find_series,
    r"histograms|metrics|prometheus": Routines.list_histograms,
    r"\bimage\b|\blimits?\b|\bversion\b|\bprobes?\b": lambda do: do.kubectl("describe deployment {service}"),
    r"\bcpu\b|\bmemory\b": Routines.usage,
    r"\bquota\b": lambda do: do.kubectl("get resourcequota {service}"),
    r"\brevisions\b|\bhistory\b": lambda do: do.kubectl(f"rollout history {_DEPLOYMENT}"),
    r"\bevents\b": lambda do: do.kubectl("describe pods -l {label}={service}"),
    r"\blogs?\b": lambda do: do.kubectl(f"logs {_DEPLOYMENT} --tail=10"),
    r"\bnamespace\b|\bselector\b": Routines.locate,
    r"\bpods\b|\bstatus\b": Routines.pods,
}


class ModelFreeAgent:
    def __init__(self, shell: BudgetedShell) -> None:
        self._explorer = Explorer(shell)

    def work(self, order: Order, skills: Sequence[LearntSkill], handed: OrderReport | None) -> OrderReport:
        earlier = handed.values.get("memory_mib") if handed else 0
        if not isinstance(earlier, int | float):
            complaint = "I need its memory as a number of MiB, named memory_mib."
            return OrderReport(
                order=order, done=False, summary="I have nothing to add to.", complaint=complaint
            )
        self._explorer.trust(skills)
        routines = Routines(self._explorer, order.service)
        try:
            done = self._follow(order, routines)
            summary = "Done." if done else "I added pods. Their effect is not measured yet."
        except OutOfSteps:
            done, summary = False, "No steps were left."
        except Stuck as why:
            done, summary = False, str(why)
        if isinstance(own := routines.values.get("memory_mib"), int | float):
            routines.values["memory_mib"] = own + earlier
        return OrderReport(order=order, done=done, summary=summary, values=routines.values)

    def _follow(self, order: Order, routines: Routines) -> bool:
        text = re.sub(rf"(?<= ){re.escape(order.service)}(?=[ .,?]|$)", "it", order.text)  # it may be "quota"
        for pattern, routine in _ROUTINES.items():
            if match := re.search(pattern, text, re.IGNORECASE):
                if order.feedback and " under " in text:  # new pods take a while to show in a rate
                    self._explorer.shell.run("sleep 120")
                return routine(routines, *match.groups()) is not False
        raise Stuck("I know no routine for this.")
