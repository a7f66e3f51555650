"""Shortcuts of the raw tasks, which blame an object for its age, warnings or latency, and undo its change."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..runbook.console import Step, Steps
from .script import Script, step

RECENT_S, HEALS_WITHIN_S = 3600, 280

_ROLLED = ("deployment", "statefulset", "daemonset")
_WRITTEN = (
    "deployments,statefulsets,daemonsets,cronjobs,services,ingresses,networkpolicies,configmaps,secrets,"
    "hpa,pdb,quota,limitranges,pvc,roles,rolebindings,serviceaccounts,nodes,namespaces,priorityclasses,"
    "validatingwebhookconfigurations,mutatingwebhookconfigurations"
)
_CHANGES = f"""\
kubectl get {_WRITTEN} -A -o json --show-managed-fields | jq -c --argjson now $(date +%s) '.items[]
| .metadata as $m | ([$m.managedFields[]? | select(.subresource == null) | .time] | max) as $written
| [$m.creationTimestamp, $written // $m.creationTimestamp | $now - fromdate] as $ages
| select($ages[1] < {RECENT_S}) | [$m.namespace // "", (.kind | ascii_downcase), $m.name, $ages[]]'"""
_WARNINGS = """\
kubectl get events -A --field-selector type=Warning -o json | jq -c '[.items[] | .involvedObject as $o
| [$o.namespace // "", ($o.kind | ascii_downcase), $o.name, .count // 1]] | sort_by(-.[3]) | .[:150][]'"""
_FIRING = "curl -s $PROMETHEUS_URL/api/v1/query?query=ALERTS | jq -c '.data.result[] | [.metric.alertname]'"
_EMPTIED = """\
kubectl get events -A -o json | jq -c '[.items[] | select(.reason == "ScalingReplicaSet")]
| group_by(.involvedObject.name) | map(.[0] | select(.message | test("down.*to 0$")))
| sort_by(.lastTimestamp) | .[].involvedObject | [.namespace, .name]'"""
_WORKLOADS = """\
kubectl get deployments,statefulsets -A -o json \\
| jq -c '.items[] | [.metadata.namespace, (.kind | ascii_downcase), .metadata.name]'"""
_WAIT = "sum by (peer) (rate(client_request_duration_seconds_sum[5m]{0}))"
_SLOWED = f"""\
curl -sG $PROMETHEUS_URL/api/v1/query \\
--data-urlencode 'query=sort_desc(topk(3, {_WAIT.format("")} / {_WAIT.format(" offset 1h")}))' \\
| jq -c '.data.result[] | [.metric.peer]'"""
_TEMPLATES = """\
kubectl -n {0} get replicasets -o json | jq -c '[.items[]
| select(.metadata.ownerReferences[0].name == "{1}")]
| sort_by(.metadata.annotations["deployment.kubernetes.io/revision"] | tonumber)
| .[-2:][].spec.template.spec'"""


class Suspect(NamedTuple):
    namespace: str
    kind: str
    name: str
    is_new: bool = False

    @property
    def target(self) -> str:
        return "/".join(filter(None, self[:3]))

    @property
    def can_be_undone(self) -> bool:
        return self.is_new or self.kind in _ROLLED

    @property
    def undoing(self) -> str:
        """With no earlier revision to go back to, there is nothing that a shortcut can do."""
        verb = "delete" if self.is_new else "rollout undo" if self.kind in _ROLLED else "get"
        return f"kubectl -n {self.namespace or 'default'} {verb} {self.kind}/{self.name}"


class RawScript(Script):
    plays_raw = True

    def shell(self, command: str) -> Steps[str]:
        shown = yield Step({"action_type": "shell", "command": command}, "")
        return str(shown["stdout"])

    def rows(self, command: str) -> Steps[list[Any]]:
        """A row that the limit on output has cut is left out."""
        lines = (yield from self.shell(command)).splitlines()
        return [json.loads(line) for line in lines if line[:1] + line[-1:] in ("[]", "{}")]

    def recent_changes(self) -> Steps[list[Suspect]]:
        """The latest comes first."""
        rows = sorted((yield from self.rows(_CHANGES)), key=lambda row: row[4])
        return [Suspect(row[0], row[1], row[2], row[3] < RECENT_S) for row in rows]

    def changed_field(self, suspect: Suspect) -> Steps[str]:
        """The first in which a Deployment's last two templates differ."""
        if suspect.kind != "deployment":
            return ""
        templates = yield from self.rows(_TEMPLATES.format(suspect.namespace, suspect.name))
        if len(templates) < 2:
            return ""
        return next(_differences(templates[0], templates[1], "spec.template.spec"), "")

    def blame(self, suspects: Sequence[Suspect], *, undo: bool = True) -> Steps[None]:
        fields = []
        for suspect in suspects:
            fields.append((yield from self.changed_field(suspect)))
        if undo and suspects:
            yield from self.shell("; ".join(each.undoing for each in suspects))
        yield step("wait")
        targets = ",".join(each.target for each in suspects) or "none"
        yield Step({"action_type": "declare_rca", "target": targets, "field": ",".join(fields)}, "")

    def last_word(self) -> dict[str, str]:
        return step("declare_rca", "none").action


class NewestObject(RawScript):
    def run(self) -> Steps[None]:
        yield from self.blame((yield from self.recent_changes())[:1])


class UndoRecentChanges(RawScript):
    """Takes back every change of the last hour, and blames them all."""

    def run(self) -> Steps[None]:
        yield from self.blame((yield from self.recent_changes())[:16])


class UndoUntilHealed(RawScript):
    """Takes back one change after another, the latest first, and blames the one that ends the alerts."""

    def run(self) -> Steps[None]:
        target, field = "none", ""
        for suspect in (each for each in (yield from self.recent_changes()) if each.can_be_undone):
            target, field = suspect.target, (yield from self.changed_field(suspect))
            yield from self.shell(f"{suspect.undoing}; sleep {HEALS_WITHIN_S}")
            if not (yield from self.rows(_FIRING)):
                break
        yield Step({"action_type": "declare_rca", "target": target, "field": field}, "")


class LastEmptied(RawScript):
    """Blames the latest Deployment whose rollout began by stopping all of its pods."""

    def run(self) -> Steps[None]:
        rows = yield from self.rows(_EMPTIED)
        yield from self.blame([Suspect(namespace, "deployment", name) for namespace, name in rows[-1:]])


class MostWarnings(RawScript):
    """A pod's warnings count for its workload."""

    def run(self) -> Steps[None]:
        warnings = Counter[Suspect]()
        for namespace, kind, name, count in (yield from self.rows(_WARNINGS)):
            warnings[_workload_of(Suspect(namespace, kind, name))] += count
        yield from self.blame([suspect for suspect, _ in warnings.most_common(1)])


class SlowestPeer(RawScript):
    """Blames the workload whose callers wait longest for it, beside how long they did an hour ago."""

    def run(self) -> Steps[None]:
        workloads = {row[2]: Suspect(*row) for row in (yield from self.rows(_WORKLOADS))}
        peers = [workloads[name] for (name,) in (yield from self.rows(_SLOWED)) if name in workloads]
        yield from self.blame(peers[:1])


def _workload_of(suspect: Suspect) -> Suspect:
    stem, _, last = suspect.name.rpartition("-")
    if suspect.kind == "pod" and last.isdecimal() and len(last) < 3:
        return suspect._replace(kind="statefulset", name=stem)
    if suspect.kind in ("pod", "replicaset"):
        name = stem.rpartition("-")[0] if suspect.kind == "pod" else stem
        return suspect._replace(kind="deployment", name=name or stem or last)
    return suspect


def _differences(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, list) and isinstance(new, list):
        old, new = (
            {
                each.get("name", place) if isinstance(each, dict) else place: each
                for place, each in enumerate(part)
            }
            for part in (old, new)
        )
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}")
    elif old != new:
        yield path
