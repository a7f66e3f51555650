"""The manager: one order for each service that a task names, given again until its aim is seen to be met."""

import re
from collections.abc import Sequence

from incident_env.learning.roles.interfaces import Order, OrderReport, Task, TaskState, Verdict

_LATENCY_AIM = re.compile(r"p99 .* under (\d+) ms")


class ModelFreeManager:
    def direct(self, state: TaskState) -> list[Order] | Verdict:
        task, services, _, reports, last = state
        named = [name for name in services if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", task.text)]
        named = named[::-1] or [services[0]]  # the gateway first: one that chokes hides the load behind it
        if not reports and not last:
            return _orders(task, named, {})
        latest = {report.order.service: report for report in reports}
        unmet = [name for name, report in latest.items() if not report.done]
        if unmet and " under " in task.text and not last:
            return [order for order in _orders(task, named, latest) if order.service in unmet]
        values = {key: value for report in latest.values() for key, value in report.values.items()}
        summary = " ".join(dict.fromkeys(report.summary for report in latest.values()))
        return Verdict(done=bool(reports) and not unmet, summary=summary, values=values)


def _orders(task: Task, services: Sequence[str], latest: dict[str, OrderReport]) -> list[Order]:
    aim = _LATENCY_AIM.search(task.text)
    orders: list[Order] = []
    for name in services:
        text, feedback = task.text, "Measure again, and go on if it is still too high." * bool(latest)
        if aim:
            text = (
                f"Bring the p99 latency of {name} under {_share(float(aim[1]), name, services, latest)} ms."
            )
        adds_up = bool(orders) and "memory" in text and "together" in text
        orders.append(Order(service=name, text=text, feedback=feedback, needs_previous=adds_up))
    return orders


def _share(limit_ms: float, service: str, services: Sequence[str], latest: dict[str, OrderReport]) -> int:
    """In proportion to what each has measured. Until then a caller gets more, as it waits for its callee."""
    measured = [latest[name].values.get("p99_ms") if name in latest else None for name in services]
    figures = [each for each in measured if isinstance(each, float) and each > 0]
    if len(figures) < len(services):
        figures = [float(len(services) - place) for place in range(len(services))]
    return int(limit_ms * figures[services.index(service)] / sum(figures))
