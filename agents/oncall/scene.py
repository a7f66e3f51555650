"""What the survey showed, and which workloads the symptoms point to."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from .terminal import Json

RECENT_S = 1800
_STARTING = {"ContainerCreating", "PodInitializing", "Completed"}
_STUCK_S = 100  # A pod that is not ready after this long is no longer just starting.


@dataclass
class Workload:
    kind: str
    ns: str
    name: str
    at: str
    born: str
    labels: Json = field(default_factory=dict)
    selector: Json = field(default_factory=dict)
    want: int = 0
    ready: int = 0
    ports: list[tuple[str, int]] = field(default_factory=list)
    priority: str = ""
    pull_secret: str = ""
    uses: list[str] = field(default_factory=list)
    drains: bool = False  # Its rollouts stop the old pods before new ones are ready.

    @property
    def ref(self) -> str:
        """As kubectl takes it."""
        return f"-n {self.ns} {self.kind.lower()}/{self.name}"

    @property
    def target(self) -> str:
        return f"{self.ns}/{self.kind.lower()}/{self.name}"


def target_of(whole: Json) -> str:
    return f"{whole['ns']}/{whole['kind'].lower()}/{whole['name']}".lstrip("/")


def ref_of(whole: Json) -> str:
    return f"-n {whole['ns']} " * bool(whole["ns"]) + f"{whole['kind'].lower()}/{whole['name']}"


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w/-]){re.escape(name)}(?![\w-])|//{re.escape(name)}(?![\w-])", text))


class Scene:
    """Its cached properties are for when the survey is complete."""

    def __init__(self) -> None:
        self._records: dict[str, list[Json]] = defaultdict(list)
        self.workloads: dict[str, Workload] = {}

    def add(self, records: list[Json]) -> None:
        for each in records:
            self._records[each.get("kind", "")].append(each)
            if each.get("kind") in ("Deployment", "StatefulSet", "DaemonSet"):
                self.workloads[each["name"]] = Workload(**each)

    def every(self, *kinds: str) -> list[Json]:
        return [each for kind in kinds for each in self._records[kind]]

    def one(self, kind: str, name: str) -> Json:
        return next((each for each in self._records[kind] if each.get("name") == name), {})

    def age_s(self, stamp: str) -> float:
        now = self._records["Clock"][0]["now"]
        return (datetime.fromisoformat(now) - datetime.fromisoformat(stamp)).total_seconds()

    def is_recent(self, whole: Json) -> bool:
        return bool(whole) and self.age_s(whole["at"]) < RECENT_S

    def owner_of(self, name: str) -> str:
        """The workload that a pod, a ReplicaSet or an exporter is named after."""
        return max(
            (each for each in self.workloads if f"{name}-".startswith(f"{each}-")), key=len, default=""
        )

    def events(self, name: str, *reasons: str) -> list[str]:
        return [
            each["message"]
            for each in self.every("Event")
            if self.owner_of(each["name"]) == name and (not reasons or each["reason"] in reasons)
        ]

    def errors(self, name: str) -> list[str]:
        return [each["line"] for each in self.every("Log") if each["name"] == name]

    def errors_about(self, name: str) -> list[str]:
        """What other workloads log about this one."""
        return [
            each["line"]
            for each in self.every("Log")
            if each["name"] != name and mentions(each["line"], name)
        ]

    def unwell(self, name: str) -> Json:
        return self.one("Pods", name).get("unwell") or {}

    def trouble(self, name: str) -> str:
        """Why a workload lacks pods, or nothing if it has them or is only rolling out."""
        workload, pod = self.workloads[name], self.unwell(name)
        if not workload.want:
            return "it is scaled to 0"
        if workload.ready < workload.want and (refused := self.events(name, "FailedCreate")):
            return refused[0]
        said = [*(each for each in pod.get("states", ()) if each not in _STARTING), *self.events(name)]
        if pod and (said or not workload.ready or self.age_s(pod["born"]) > _STUCK_S):
            return "; ".join(said) or f"pod {pod['name']} is {pod['phase']} and not ready"
        return "" if workload.ready else f"0 of {workload.want} pods are ready"

    @cached_property
    def calls(self) -> set[tuple[str, str]]:
        """Callers and callees."""
        measured = {(each.get("name", ""), each["peer"]) for each in self.every("Call")}
        return {each for each in measured if set(each) <= self.workloads.keys()} | self.bad_calls.keys()

    @cached_property
    def serving(self) -> list[Workload]:
        """Those that had traffic before the incident. A preview or a tool that fails harms no user."""
        names = {each.get("name") for each in self.every("Load") if "threads" in each}
        names |= {name for call in self.calls for name in call}
        return [each for each in self.workloads.values() if each.name in names]

    @cached_property
    def down(self) -> list[Workload]:
        """Those that lack pods and that users or the cluster need, with the worst first."""
        needed = [*self.serving, *(each for each in self.workloads.values() if each.ns == "kube-system")]
        down = [each for each in needed if self.trouble(each.name)]
        return sorted(down, key=lambda each: each.ready / (each.want or 1))

    @cached_property
    def bad_calls(self) -> dict[tuple[str, str], str]:
        """Calls that fail or are slow, and how. Logs stand in where a caller does not measure its calls."""
        bad, measured = {}, set()
        for each in self.every("Call"):
            call, rate = (each.get("name", ""), each["peer"]), each.get("rate")
            if not rate or not set(call) <= self.workloads.keys():
                continue
            measured.add(call)
            share, took_s = each.get("failing", 0) / rate, each.get("busy", 0) / rate
            usual_s = each.get("usual_busy", 0) / each["usual_rate"] if each.get("usual_rate") else took_s
            # A rare call that fails now and then is noise.
            if share > 0.2 or (share > 0.015 and share * rate > 0.3):
                bad[call] = f"{share:.0%} of calls from {call[0]} to {call[1]} fail"
            elif took_s > 2 * usual_s + 0.01:
                bad[call] = f"calls from {call[0]} to {call[1]} take {took_s:.3f} s, up from {usual_s:.3f} s"
        for log in self.every("Log"):
            for peer in self.workloads:
                call = (log["name"], peer)
                if peer != log["name"] and call not in measured and mentions(log["line"], peer):
                    bad.setdefault(call, f'{log["name"]} logs "{log["line"]}"')
        return bad

    @cached_property
    def suspects(self) -> dict[str, tuple[float, str]]:
        """How far the symptoms point at each workload, from 0 to 1, and which does, worst first."""
        found: list[tuple[float, str, str]] = []
        for each in self.down:
            is_out = each.ready * 2 <= each.want
            found.append(
                (1.0 if is_out else 0.7, each.name, f"{each.name} lacks pods: {self.trouble(each.name)}")
            )
        passes_on = {caller for caller, _ in self.bad_calls}
        for (caller, callee), how in self.bad_calls.items():
            ends_here = callee not in passes_on
            found += [(0.9 if ends_here else 0.5, callee, how), (0.7 if ends_here else 0.4, caller, how)]
        for lag in self.every("Lag"):
            if name := self.owner_of(lag["instance"].split(":")[0]):
                found.append((0.6 if name in passes_on else 0.9, name, f"the queue of {name} is late"))
        for each in self.serving:
            load = self.one("Load", each.name)
            if load.get("throttled", 0) > 0.3:
                found.append(
                    (0.8, each.name, f"{each.name} is throttled {load['throttled']:.0%} of the time")
                )
            if load.get("memory", 0) > 0.92:
                found.append((0.8, each.name, f"{each.name} uses {load['memory']:.0%} of its memory"))
        suspects: dict[str, tuple[float, str]] = {}
        for weight, name, why in sorted(found, key=lambda each: -each[0]):
            suspects.setdefault(name, (weight, why))
        return suspects

    def suspicion(self, name: str) -> float:
        return self.suspects.get(name, (0.0, ""))[0]

    def symptom(self, name: str) -> str:
        return self.suspects.get(name, (0.0, f"{name} is on the users' path"))[1]

    def likeliest(self, least: float) -> list[Workload]:
        return [self.workloads[name] for name in self.suspects if self.suspicion(name) >= least]
