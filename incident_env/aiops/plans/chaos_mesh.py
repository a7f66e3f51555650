"""Chaos Mesh manifests as a plan. All the objects of a file are applied together, after a healthy spell."""

import math
import warnings
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import Any

from incident_env.aiops.plans.chaos_kinds import KILLS, Spec, listed, lowered, reader_of, section
from incident_env.aiops.plans.chaos_selectors import Selection
from incident_env.aiops.plans.plan import MAX_FAULTS, Plan, PlanWarning
from incident_env.aiops.plans.schedule import Schedule
from incident_env.aiops.plans.times import LONGEST_S, seconds
from incident_env.catalog.document import MAX_DEPTH
from incident_env.catalog.fields import fold
from incident_env.engine.state import TICK_S
from incident_env.errors import InputError
from incident_env.files import FileError

MARGIN_S = 600.0  # of health before the experiments, and after them
OPEN_ENDED_S = 600.0  # that an experiment with no end runs for, if the plan has no duration either
FEWEST_TURNS = 3  # of such a schedule, if they come within LONGEST_WAIT_S
LONGEST_WAIT_S = 6 * 3600.0

_CRON_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def is_manifest(content: object) -> bool:
    return isinstance(content, dict) and "kind" in map(fold, content)


def plan_of_manifests(
    path: Path,
    documents: list[tuple[int, Any]],
    blank: Schedule,
    duration: object,
    target: str | None,
    labels: Mapping[str, str],
) -> Plan:
    """`blank` has no faults. Its duration holds only if `duration` was given."""
    limit_s = math.inf if duration is None else blank.plan.duration
    start_s = min(MARGIN_S, limit_s / 4)
    reader, end_s = _Reader(blank.plan, Selection(blank, target, labels)), 0.0
    for line, content in documents:
        try:
            first = len(reader.faults)
            end_s = max(end_s, reader.apply(lowered(content or {}, "a manifest"), start_s, limit_s))
            blank.check(blank.plan.edited(duration=LONGEST_S, faults=reader.faults[first:]).faults)
        except ValueError as error:
            raise FileError(path, line, str(error)) from None
    if not reader.faults:
        raise FileError(
            path, None, "no Chaos Mesh experiment here injects anything within the plan's duration"
        )
    if duration is not None:
        return blank.plan.edited(faults=reader.faults)
    idle_s = min(fault["start"] for fault in reader.faults) - start_s  # before a schedule first fires
    return blank.plan.edited(
        start=blank.plan.start + timedelta(seconds=idle_s),
        duration=math.ceil((end_s - idle_s + MARGIN_S) / 60.0) * 60.0,
        faults=[fault | {"start": fault["start"] - idle_s} for fault in reader.faults],
    )


class _Reader:
    """Each method lays something out from `start_s`, cuts it off at `limit_s`, and returns when it ends."""

    def __init__(self, plan: Plan, selection: Selection) -> None:
        self._plan, self._selection = plan, selection
        self._steps = 0
        self.faults: list[Spec] = []

    def apply(self, manifest: Spec, start_s: float, limit_s: float) -> float:
        kind = str(manifest.get("kind", "")).strip()
        if kind.lower().endswith("list"):  # as `kubectl get -o yaml` prints them
            items = [lowered(item, "an item") for item in listed(manifest, "items")]
            return max((self.apply(item, start_s, limit_s) for item in items), default=start_s)
        ours = "chaos-mesh" in str(fold(manifest.get("apiversion")))
        if ours or kind.lower().endswith("chaos") or (kind and "apiversion" not in manifest):
            return self._run(kind, section(manifest, "spec"), start_s, limit_s)
        if manifest:
            warnings.warn(f"the kind '{kind}' is not Chaos Mesh's, and is skipped", PlanWarning, stacklevel=1)
        return start_s

    def _run(self, kind: str, spec: Spec, start_s: float, limit_s: float) -> float:
        self._count_step()
        if kind.lower() == "schedule":
            return self._schedule(spec, start_s, limit_s)
        if kind.lower() == "workflow":
            templates = [lowered(each, "a template") for each in listed(spec, "templates")]
            by_name = {str(each.get("name")): each for each in templates}
            return self._template(by_name, (str(spec.get("entry")),), start_s, limit_s)
        return self._experiment(kind, spec, start_s, limit_s)

    def _count_step(self) -> None:
        self._steps += 1
        if max(self._steps, len(self.faults)) > MAX_FAULTS:
            raise InputError(f"a plan may have at most {MAX_FAULTS:,} faults, with every repeat counted")

    def _experiment(self, kind: str, spec: Spec, start_s: float, limit_s: float) -> float:
        behaviors, kills = reader_of(kind)(spec), fold(spec.get("action")) in KILLS
        endless_s = OPEN_ENDED_S if limit_s == math.inf else math.inf
        length_s = seconds(spec["duration"]) if "duration" in spec else endless_s
        end_s = start_s
        for name in behaviors.keys() & {"network_partition", "dns_failure"}:
            if peers := self._selection.peers(spec):
                behaviors[name]["peers"] = ", ".join(each.name for each in peers)
        for target in self._selection.struck(spec):
            own_s = min(max(target.service.spec.start_s, TICK_S) if kills else length_s, limit_s - start_s)
            if own_s > 0.0:
                fault = {"target": target.name, "start": start_s, "duration": own_s, "behaviors": behaviors}
                self.faults.append(fault)
                end_s = max(end_s, start_s + own_s)
        return end_s

    def _schedule(self, spec: Spec, start_s: float, limit_s: float) -> float:
        kind, end_s, turns_s = str(spec.get("type", "")), start_s, list[float]()
        inner = section(spec, kind.lower())
        for at_s in self._firings(str(spec.get("schedule", "")).strip(), start_s):
            patience_s = LONGEST_WAIT_S if len(turns_s) < FEWEST_TURNS else OPEN_ENDED_S
            if at_s >= limit_s or (limit_s == math.inf and turns_s and at_s >= turns_s[0] + patience_s):
                break
            self._count_step()
            if at_s >= end_s or fold(spec.get("concurrencypolicy")) == "allow":
                end_s = max(end_s, self._run(kind, inner, at_s, limit_s))
                turns_s.append(at_s)
        return end_s

    def _firings(self, schedule: str, start_s: float) -> Iterator[float]:
        from cronsim import CronSim, CronSimError

        if schedule.lower().startswith("@every"):
            every_s = max(seconds(schedule[len("@every") :]), 1.0)  # as Chaos Mesh has it
            return (start_s + turn * every_s for turn in count(1))
        try:
            cron = CronSim(
                _CRON_WORDS.get(schedule.lower(), schedule), self._plan.start + timedelta(0, start_s)
            )
        except CronSimError as error:
            raise InputError(f"the schedule '{schedule}' is neither cron's nor @every: {error}") from None
        return map(self._plan.offset_s, cron)

    def _template(
        self, by_name: dict[str, Spec], path: tuple[str, ...], start_s: float, limit_s: float
    ) -> float:
        self._count_step()
        if path[-1] not in by_name:
            raise InputError(f"the workflow has no template '{path[-1]}'")
        if path[-1] in path[:-1] or len(path) > MAX_DEPTH:
            raise InputError(f"the template '{path[-1]}' holds itself, or is over {MAX_DEPTH} levels deep")
        template = by_name[path[-1]]
        kind, deadline = str(template.get("templatetype", "")), template.get("deadline")
        due_s = start_s if deadline is None else min(start_s + seconds(deadline), limit_s)
        limit_s = limit_s if deadline is None else due_s
        if kind.lower() == "suspend":
            return due_s
        if kind.lower() not in ("serial", "parallel"):
            return max(self._run(kind, section(template, kind.lower()), start_s, limit_s), due_s)
        end_s = start_s
        for child in listed(template, "children"):
            from_s = end_s if kind.lower() == "serial" else start_s
            end_s = max(end_s, self._template(by_name, (*path, str(child)), from_s, limit_s))
        return end_s
