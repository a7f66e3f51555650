"""The fault calendar: plans laid out, and one dataset at a time. It needs the `aiops` extra."""

import tempfile
import warnings
from pathlib import Path

from incident_env.aiops.plans import Plan, PlanWarning, Schedule, load_plan
from incident_env.aiops.plans.behaviors import INJECTED
from incident_env.aiops.plans.files import plan_names, plan_text
from incident_env.catalog.loader import open_catalog
from incident_env.console.calendar.generation import Generation, key_of, longest_s
from incident_env.console.json_values import Json
from incident_env.errors import InputError, check_name

MAX_FAULTS = 2000  # with every repeat counted

_GOODBYE_S = 10


class Calendar:
    """For one thread at a time."""

    def __init__(self, datasets: Path, catalog: Path | None) -> None:
        self._datasets, self._catalog = datasets, catalog
        self._latest: Generation | None = None

    def choices(self) -> Json:
        known = open_catalog(self._catalog).files()
        return {
            "plans": list(plan_names(self._catalog)),
            "topologies": list(known["topology"]),
            "behaviors": [*INJECTED, *sorted(known["fault type"].keys() - INJECTED.keys())],
        }

    def named(self, name: str) -> Json:
        """Only by name, where `load_plan` would take a path too."""
        paths = plan_names(self._catalog)
        check_name("plan", name, paths)
        return self._layout(load_plan(paths[name], catalog=self._catalog))

    def edited(self, fields: Json) -> Json:
        return self._layout(Plan.parse(**fields))

    def uploaded(self, content: bytes) -> Json:
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PlanWarning)
            path = Path(folder, "uploaded.yaml")
            path.write_bytes(content)
            try:
                plan = load_plan(path, catalog=self._catalog)
            except InputError as error:
                raise InputError(_without_path(error, path)) from None
        told = (_without_path(each.message, path) for each in caught if each.category is PlanWarning)
        return self._layout(plan) | {"warnings": list(dict.fromkeys(told))}

    def generate(self, fields: Json, layout: str) -> Json | None:
        if self._latest and self._latest.running:
            raise InputError("a dataset is being generated: wait for it, or stop it")
        self._latest = Generation(self._schedule(Plan.parse(**fields)), layout, self._datasets, self._catalog)
        return self.status()

    def status(self) -> Json | None:
        return self._latest.status() if self._latest else None

    def stop(self, patience_s: float = 0.0) -> Json | None:
        if self._latest:
            self._latest.stop(patience_s)
        return self.status()

    def close(self) -> None:
        self.stop(_GOODBYE_S)

    def metrics(self, since_s: float, until_s: float, service: str | None) -> Json:
        if not self._latest:
            raise InputError("no dataset has been generated")
        return self._latest.metrics(since_s, until_s, service)

    def _schedule(self, plan: Plan) -> Schedule:
        if len(plan.faults) + sum(campaign.count for campaign in plan.campaigns) <= MAX_FAULTS:
            schedule = Schedule(plan, self._catalog)
            if len(schedule.injections) <= MAX_FAULTS:
                return schedule
        raise InputError(f"the calendar holds at most {MAX_FAULTS:,} faults: use `incident-env aiops`")

    def _layout(self, given: Plan) -> Json:
        """Campaigns are written out as faults, so that each can be edited."""
        schedule = self._schedule(given)
        plan = Plan.parse(**schedule.drawn_plan().fields())
        return {
            "plan": plan.fields() | {"seed": str(plan.seed)},  # JavaScript's numbers end at 53 bits
            "yaml": plan_text(plan),
            "key": key_of(plan),
            "duration_s": plan.duration,
            "longest_s": longest_s(schedule),
            "services": list(schedule.system.components),
            "targets": sorted(schedule.targets),
            "bars": [
                {
                    "fault": number,
                    "service": schedule.target(fault.target).service.name,
                    "start_s": start_s,
                    "duration_s": fault.duration,
                }
                for number, fault in enumerate(plan.faults)
                for start_s in schedule.starts_s(fault)
            ],
        }


def _without_path(message: object, path: Path) -> str:
    return str(message).replace(f"{path}: ", "").replace(f"{path}:", "line ").replace(str(path), "the file")
