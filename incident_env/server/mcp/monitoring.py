"""A tool for each usual question to the monitoring.

A call is played as a command of the simulated shell, so it is counted, graded and recorded as any other.
"""

import shlex
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from incident_env.backends.registry import BACKENDS
from incident_env.server.refusal import Reason, Refusal

_POINTS = 30  # of each series, over a stretch of time
# These make an answer short enough for the screen.
_LINES = r"""[.data.result[] | .stream.pod as $pod | .values[] | [.[0], "\($pod) \(.[1])"]]
    | sort | .[][1]"""
_SPANS = r"""(.errors // [] | .[].msg), (.data // [] | .[] | .processes as $processes | "trace \(.traceID)", (
    .spans[] | (.tags | from_entries) as $tags | $processes[.processID].serviceName as $service
    | (if $tags.error then " ERROR \($tags["otel.status_description"] // "")" else "" end) as $failure
    | "  \($service) \($tags["span.kind"]) \(.operationName) \(.duration / 1000)ms\($failure)"))"""


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Metrics(_Question):
    query: str = Field(description="PromQL.")
    minutes: int = Field(0, ge=0, le=2880, description="How far back to go. With 0, only the present value.")


class _Values(_Question):
    label: str = Field("", description="The label whose values to list. Without one, the labels' names.")


class _Logs(_Question):
    query: str = Field(description='LogQL, such as {namespace="shop"} |= "error", or a count of such lines.')
    since: str = Field("1h", description="How far back to look for lines.")
    limit: int = Field(50, description="The most lines to give, of the latest.")


class _Services(_Question):
    service: str = Field("", description="The service whose operations to list. Without one, the services.")


class _Traces(_Question):
    service: str
    operation: str = ""
    errors_only: bool = False
    min_duration: str = Field("", description="Of the service's span, such as 500ms.")
    lookback: str = "1h"
    limit: int = 3


class _Trace(_Question):
    trace_id: str


def _curl(backend: str, path: str, shown_by: str = "", *, more: str = "", **parameters: object) -> str:
    """Every value is quoted. An answer that jq cannot read, such as an error, is shown as it is."""
    fields = [
        f"--data-urlencode {shlex.quote(f'{name}={value}')}" for name, value in parameters.items() if value
    ]
    url = f"${BACKENDS[backend].variable}{shlex.quote(path)}"
    command = " ".join(filter(None, ["curl -sSG --fail-with-body", url, *fields, more]))
    program = f". as $text | try (fromjson | {shown_by}) catch $text"
    return f"set -o pipefail; {command} | jq -rR {shlex.quote(program)}" if shown_by else command


def _metrics(asked: _Metrics) -> str:
    if not (seconds := 60 * asked.minutes):
        return _curl("prometheus", "/api/v1/query", query=asked.query)
    window = f"-d start=$(($(date +%s) - {seconds})) -d end=$(date +%s)"
    step_s = max(seconds // _POINTS, 15)
    return _curl("prometheus", "/api/v1/query_range", more=window, query=asked.query, step=step_s)


def _values(backend: str, root: str) -> Callable[[_Values], str]:
    return lambda asked: _curl(
        backend, f"{root}/label/{_part(asked.label)}/values" if asked.label else f"{root}/labels"
    )


def _logs(asked: _Logs) -> str:
    if asked.query.lstrip("( \t\n").startswith("{"):
        return _curl("loki", "/loki/api/v1/query_range", _LINES, **asked.model_dump())
    return _curl("loki", "/loki/api/v1/query", query=asked.query)


def _services(asked: _Services) -> str:
    return _curl(
        "jaeger", f"/api/services/{_part(asked.service)}/operations" if asked.service else "/api/services"
    )


def _traces(asked: _Traces) -> str:
    named = asked.model_dump(include={"service", "operation", "lookback", "limit"})
    tag = "error:true" * asked.errors_only
    return _curl("jaeger", "/api/traces", _SPANS, tag=tag, minDuration=asked.min_duration, **named)


def _part(text: str) -> str:
    return quote(text, safe="", errors="replace")


class Tool(NamedTuple):
    description: str
    question: type[_Question]
    command: Callable[[Any], str]

    def schema(self) -> dict[str, Any]:
        schema = self.question.model_json_schema()
        for part in (schema, *schema["properties"].values()):
            del part["title"]
        return schema


MONITORING_TOOLS = {
    "prometheus_query": Tool("Evaluate PromQL, now or over the last minutes.", _Metrics, _metrics),
    "prometheus_labels": Tool(
        "List Prometheus's labels, or one's values. Those of __name__ are the metrics.",
        _Values,
        _values("prometheus", "/api/v1"),
    ),
    "loki_query": Tool(
        "Search the logs of all pods, also of those that are gone, or count lines.", _Logs, _logs
    ),
    "loki_labels": Tool("List Loki's labels, or one's values.", _Values, _values("loki", "/loki/api/v1")),
    "jaeger_services": Tool("List the services that have traces, or one's operations.", _Services, _services),
    "jaeger_traces": Tool("Find the latest traces through a service.", _Traces, _traces),
    "jaeger_trace": Tool(
        "Get one trace, with all its tags.",
        _Trace,
        lambda asked: _curl("jaeger", f"/api/traces/{_part(asked.trace_id)}"),
    ),
    "jaeger_dependencies": Tool(
        "List which service calls which.", _Question, lambda _: _curl("jaeger", "/api/dependencies")
    ),
    "alertmanager_alerts": Tool(
        "List the alerts that are firing.", _Question, lambda _: _curl("alertmanager", "/api/v2/alerts")
    ),
}


def command_for(name: str, arguments: Mapping[str, Any]) -> str:
    tool = MONITORING_TOOLS[name]
    try:
        return tool.command(tool.question.model_validate(arguments))
    except ValidationError as error:
        mistakes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise Refusal(Reason.INVALID, f"{name} was not called: {'; '.join(mistakes)}") from None
