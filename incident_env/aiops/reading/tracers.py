"""Spans in the JSON of Jaeger's query API and of OTLP."""

import base64
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import polars as pl
from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel

from incident_env.aiops.contract import COLUMNS
from incident_env.aiops.reading.documents import documents
from incident_env.aiops.reading.notes import note
from incident_env.errors import first_problem
from incident_env.files import FileError

_OTLP_KINDS = {"1": "internal", "2": "server", "3": "client", "4": "producer", "5": "consumer"}
_OUTGOING = {"client": True, "producer": True, "internal": False, "server": False, "consumer": False}
_HTTP_STATUS = ("http.response.status_code", "http.status_code")


def _hex_id(text: str) -> str:
    """Jaeger may drop leading zeros, and Tempo writes an id in base64. An id of zeros stands for none."""
    digits = base64.b64decode(text).hex() if text.endswith("=") else text.strip().lower()
    digits = digits.lstrip("0")
    return digits and digits.zfill(16 if len(digits) <= 16 else 32)


_Id = Annotated[str, AfterValidator(_hex_id)]
# OTLP asks for a number, but many programs write a name such as SPAN_KIND_CLIENT, of which the end is kept.
_Enum = Annotated[str, BeforeValidator(lambda given: str(given).strip().lower().rpartition("_")[2])]


class _Span(NamedTuple):
    """A row of the table `traces`."""

    time_s: float
    service: str
    pod: str | None
    trace_id: str
    span_id: str
    parent_span: str
    operation: str
    duration_s: float
    outgoing: bool | None
    error: bool


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Go writes an empty list as null."""
        if isinstance(given, dict) and None in given.values():
            return {key: value for key, value in given.items() if value is not None}
        return given


class _Tag(BaseModel):
    key: str
    value: Any = None


class _Process(_Message):
    service_name: str = Field(pattern=r"\S")
    tags: list[_Tag] = []


class _Reference(_Message):
    ref_type: str = "CHILD_OF"
    span_id: _Id = Field(alias="spanID")


class _JaegerSpan(_Message):
    trace_id: _Id = Field(alias="traceID")
    span_id: _Id = Field(alias="spanID")
    parent_span_id: _Id = Field("", alias="parentSpanID")
    references: list[_Reference] = []
    operation_name: str = ""
    start_time: float = Field(gt=0)  # in microseconds, as is the duration
    duration: float = Field(ge=0)
    tags: list[_Tag] = []
    process_id: str = Field("", alias="processID")
    process: _Process | None = None


class _JaegerTrace(_Message):
    spans: list[Any]
    processes: dict[str, _Process] = {}


class _Status(_Message):
    code: _Enum = ""


class _OtlpSpan(_Message):
    trace_id: _Id
    span_id: _Id
    parent_span_id: _Id = ""
    name: str = ""
    kind: _Enum = ""
    start_time_unix_nano: int = Field(gt=0, lt=2**64)
    end_time_unix_nano: int = Field(lt=2**64)
    attributes: list[_Tag] = []
    status: _Status = _Status()


class _Resource(_Message):
    attributes: list[_Tag] = []


class _Scope(_Message):
    spans: list[Any] = []


class _ResourceSpans(_Message):
    resource: _Resource = _Resource()
    scopes: list[_Scope] = Field(
        [], validation_alias=AliasChoices("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
    )


class _Export(_Message):
    """Any of the envelopes in which Jaeger, the Collector and Tempo put spans."""

    data: list[_JaegerTrace] = []
    resources: list[_ResourceSpans] = Field(
        [], validation_alias=AliasChoices("resourceSpans", "resource_spans", "batches")
    )

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {"data": [given]} if "spans" in given else given.get("result") or given.get("trace") or given


def read_spans(path: Path) -> pl.DataFrame:
    rows: list[_Span] = []
    problems: list[tuple[int | None, str]] = []
    for line, document in documents(path):
        try:
            export = _Export.model_validate(document)
        except ValidationError as error:
            raise FileError(
                path, line, f"these are not Jaeger's or OTLP's traces: {first_problem(error)}"
            ) from None
        for read in _readers(export):
            try:
                rows.append(read())
            except ValueError as error:
                problems.append(
                    (line, first_problem(error) if isinstance(error, ValidationError) else str(error))
                )
    if problems:
        line, cause = problems[0]
        note(path, line, f"{len(problems):,} of its {len(problems) + len(rows):,} spans are skipped: {cause}")
    elif not rows:
        note(path, None, "it has no spans")
    return pl.DataFrame(rows, schema=COLUMNS["traces"], orient="row")


def _readers(export: _Export) -> Iterator[partial[_Span]]:
    for trace in export.data:
        yield from (partial(_of_jaeger, span, trace.processes) for span in trace.spans)
    for each in export.resources:
        resource = _by_key(each.resource.attributes)
        yield from (partial(_of_otlp, span, resource) for scope in each.scopes for span in scope.spans)


def _of_jaeger(given: Any, processes: Mapping[str, _Process]) -> _Span:
    span = _JaegerSpan.model_validate(given)
    if not (process := span.process or processes.get(span.process_id)):
        raise ValueError(f"the trace has no process '{span.process_id[:40]}'")
    tags, parents = _by_key(span.tags), sorted(span.references, key=lambda each: each.ref_type != "CHILD_OF")
    return _Span(
        time_s=span.start_time / 1e6,
        service=process.service_name.strip().lower(),
        pod=_by_key(process.tags).get("k8s.pod.name"),
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_span=parents[0].span_id if parents else span.parent_span_id,
        operation=span.operation_name,
        duration_s=span.duration / 1e6,
        outgoing=_OUTGOING.get(tags.get("span.kind", "")),
        error=tags.get("error") == "true" or tags.get("otel.status_code") == "error" or _has_5xx(tags),
    )


def _of_otlp(given: Any, resource: Mapping[str, str]) -> _Span:
    span = _OtlpSpan.model_validate(given)
    if not (service := resource.get("service.name")):
        raise ValueError("the resource has no service.name")
    if span.end_time_unix_nano < span.start_time_unix_nano:
        raise ValueError("a span ends before it starts")
    kind = _OTLP_KINDS.get(span.kind, span.kind)
    return _Span(
        time_s=span.start_time_unix_nano / 1e9,
        service=service,
        pod=resource.get("k8s.pod.name"),
        trace_id=span.trace_id,
        span_id=span.span_id,
        parent_span=span.parent_span_id,
        operation=span.name,
        duration_s=(span.end_time_unix_nano - span.start_time_unix_nano) / 1e9,
        outgoing=_OUTGOING.get(kind),
        error=span.status.code in ("2", "error") or _has_5xx(_by_key(span.attributes)),
    )


def _by_key(tags: list[_Tag]) -> dict[str, str]:
    """As text in lower case. OTLP wraps each value in an object that names its type."""
    values = {
        tag.key: next(iter(tag.value.values()), "") if isinstance(tag.value, dict) else tag.value
        for tag in tags
    }
    return {key: str(value).strip().lower() for key, value in values.items()}


def _has_5xx(tags: Mapping[str, str]) -> bool:
    return any(tags.get(key, "").startswith("5") for key in _HTTP_STATUS)
