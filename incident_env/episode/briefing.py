"""The first observation of an episode, as text."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.views.text import Data, alert_text

_CLASSIC_RULES = "Classic rules: naming the right service is enough, and fault_type may be left out."
_FALSE_ALARMS = (
    'If users are well and stay so with no repair, it is a false alarm: declare the target "none".'
)
_SHELL = (
    "The services run on Kubernetes, and Prometheus is at {prometheus_url} ($PROMETHEUS_URL).\n"
    "Your shell is bash, with kubectl, curl, jq, awk, sed and the usual filters. "
    "A command is one step:\n"
    '  {{"action_type": "shell", "command": "kubectl get namespaces"}}'
)
_RAW = """\
You are on call, and it is {time}.
{alert}
The system runs on Kubernetes. You have a bash shell with kubectl, jq and awk, ssh to the nodes, crane \
for the image registry, and curl to Prometheus at {prometheus_url} ($PROMETHEUS_URL), $LOKI_URL, \
$JAEGER_URL and $ALERTMANAGER_URL.
You have {max_steps} steps to find the cause, repair it so that the repair lasts, and declare it. \
Each is one JSON object:
  {{"action_type": "shell", "command": "kubectl get pods -A"}}
  {{"action_type": "wait"}}
  {{"action_type": "declare_rca", "target": "NAMESPACE/KIND/NAME", "field": "DOTTED.PATH", "summary": "TEXT"}}
The target is the object at fault, and the field is what was wrong in it. Leave the field out if \
no field was. If nothing is wrong, declare the target "none"."""


def is_raw(briefing: Mapping[str, Any]) -> bool:
    """Whether a briefing's data is that of a raw task, which names no services."""
    return briefing.get("services") == []


def page_text(data: Data) -> str:
    """Why the agent was called."""
    hint = f"\nA colleague advises you to examine these objects: {data['hint']}." if "hint" in data else ""
    return f"{data.get('report') or alert_text(data)}{hint}"


def briefing_text(data: Data) -> str:
    if is_raw(data):
        return _RAW.format(**data, alert=page_text(data))
    lines = [
        f"You are on call, and were paged at {data['time']}.",
        alert_text(data),
        f"Services: {', '.join(data['services'])}",
        _actions_text(*data["action_types"]),
        f"Fault types: {', '.join(data['fault_types'])}",
        *(f"  {name}: {signature}" for name, signature in data.get("signatures", {}).items()),
        f"You have {data['max_steps']} steps to find, repair and declare the cause. Each is one JSON object:",
        '  {"action_type": "ACTION", "target": "SERVICE"}',
        '  {"action_type": "declare_rca", "target": "SERVICE", "fault_type": "FAULT_TYPE"}',
        "Declare several causes as lists in the same order.",
    ]
    if "prometheus_url" in data:
        lines.append(_SHELL.format_map(data))
    return "\n".join([*lines, _CLASSIC_RULES if data["classic"] else _FALSE_ALARMS])


@lru_cache(maxsize=64)
def _actions_text(*action_types: str) -> str:
    return "\n".join(["Actions:", *(f"  {name}: {ACTION_TYPES[name].summary}" for name in action_types)])
