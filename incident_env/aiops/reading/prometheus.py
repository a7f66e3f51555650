"""Answers of Prometheus's /api/v1/query_range, as series on one clock with the labels that place them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, Field, ValidationError, model_validator

from incident_env.aiops.reading import vocabulary
from incident_env.aiops.reading.counters import SERIES, as_rates
from incident_env.aiops.reading.documents import documents
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.sampling import Clock, last_of_each
from incident_env.errors import first_problem
from incident_env.files import FileError

_POD_LABELS = ("pod", "pod_name", "k8s_pod_name", "kubernetes_pod_name")
# These name the service that a series is about, where the pod may be that of a collector or a caller.
_SUBJECT_LABELS = ("service_name", "destination_workload", "container_label_com_docker_compose_service")
_SERVICE_LABELS = ("service", "app", "app_kubernetes_io_name", "deployment", "workload", "container", "name")
_STATUS_LABELS = (
    "response_code",
    "http_response_status_code",
    "http_status_code",
    "status_code",
    "code",
    "status",
)
_SAMPLES = {"time_s": pl.Float64, "value": pl.Float64, "instance": pl.Categorical, "name": pl.Categorical}
_PLACES = {
    "instance": pl.Categorical,
    "name": pl.Categorical,
    "service": pl.Categorical,
    "pod": pl.Categorical,
    "container": pl.Categorical,
    "view": pl.Categorical,
    "caller": pl.Categorical,
    "namespace": pl.Categorical,
    "failure": pl.Boolean,
    "served": pl.Boolean,
}


class _Series(BaseModel):
    metric: dict[str, str] = {}
    values: list[tuple[float, float]] = []
    histograms: list[Any] = []


class _Data(BaseModel):
    result_type: str = Field("matrix", alias="resultType")
    result: list[Any] = []


class _Answer(BaseModel):
    data: _Data = _Data()
    error: str = ""
    warnings: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _wrapped(cls, given: Any) -> Any:
        """Client libraries hand back only the answer's data, or only its series."""
        if isinstance(given, dict) and "metric" in given:
            given = {"result": [given]}
        return {"data": given} if isinstance(given, dict) and "result" in given else given


def read_series(folder: Path, paths: Sequence[Path]) -> tuple[pl.DataFrame, Clock] | None:
    """With counters as rates, and the columns of `_PLACES`. A series may go on from one file to another."""
    places: dict[tuple[str, str], tuple[object, ...]] = {}
    frames = [frame for path in paths if (frame := _samples(path, places)).height]
    steps_s = [step_s for frame in frames if (step_s := _step_s(frame))]
    if not steps_s:
        if frames:
            raise FileError(folder, None, "its metrics have no series of two samples")
        return None
    samples = last_of_each(folder, pl.concat(frames), [*SERIES, "time_s"])
    # On the clock of the coarsest file, every tick has every metric.
    clock = Clock(float(round(samples.select(pl.min("time_s")).item())), max(steps_s))
    placed = pl.DataFrame(list(places.values()), schema=_PLACES, orient="row")
    namespaces = placed.drop_nulls("namespace").group_by("service").agg(pl.col("namespace").n_unique())
    if shared := sorted(namespaces.filter(pl.col("namespace") > 1)["service"]):
        note(folder, None, f"{shared[0]} is in several namespaces, which are read as one: export only one")
    return as_rates(samples, clock).join(placed, on=SERIES), clock


def _samples(path: Path, places: dict[tuple[str, str], tuple[object, ...]]) -> pl.DataFrame:
    frames, unplaced, native = [pl.DataFrame(schema=_SAMPLES)], 0, 0
    for series in _series_in(path):
        labels = {key: value for key, value in series.metric.items() if value}
        # A function or a sum drops the metric's name. The colon marks its result as no counter.
        name = labels.pop("__name__", None) or f"{_query_name(path)}:"
        native += bool(series.histograms)
        if not (service := _service(name, labels)):
            unplaced += 1
            continue
        instance = ",".join(f"{key}={value}" for key, value in sorted(labels.items()))
        places[instance, name] = (instance, name, service, *_place(labels))
        rows = pl.DataFrame(series.values, schema={"time_s": float, "value": float}, orient="row")
        frames.append(
            rows.with_columns(instance=pl.lit(instance, pl.Categorical), name=pl.lit(name, pl.Categorical))
        )
    if unplaced:
        note(path, None, f"{unplaced:,} of its series are skipped: they need a label such as pod or service")
    if native:
        note(path, None, f"{native:,} of its series have native histograms, which are skipped")
    samples = pl.concat(frames, rechunk=True)
    if not samples["time_s"].is_between(0, 1e11).all():
        raise FileError(path, None, "its times are not Unix times in seconds")
    return samples.filter(pl.col("value").is_finite())


def _series_in(path: Path) -> Iterator[_Series]:
    for line, document in documents(path):
        try:
            answer = _Answer.model_validate(document)
            instant = answer.data.result_type != "matrix" or any(
                isinstance(each, dict) and "value" in each for each in answer.data.result
            )
            found = [] if instant else [_Series.model_validate(each) for each in answer.data.result]
        except ValidationError as error:
            raise FileError(
                path, line, f"this is not an answer of query_range: {first_problem(error)}"
            ) from None
        for warning in answer.warnings:
            note(path, line, f"Prometheus warned: {warning[:200]}")
        if answer.error:
            note(path, line, f"it is skipped, since the query failed: {answer.error[:200]}")
        elif instant:
            note(path, line, "it is skipped, since it answers an instant query: use /api/v1/query_range")
        elif not found:
            note(path, line, "the query matched no series")
        yield from found


def _query_name(path: Path) -> str:
    """What follows a dot may tell apart the files of one query."""
    return path.name.partition(".")[0].lower()


def _step_s(samples: pl.DataFrame) -> float | None:
    gaps_s = samples.select(pl.col("time_s").sort().diff().over(SERIES)).to_series()
    usual_s = gaps_s.filter(gaps_s > 0).median()
    return max(float(round(usual_s)), 1.0) if isinstance(usual_s, float) else None


def _first(labels: Mapping[str, str], keys: Sequence[str]) -> str | None:
    return next((labels[key].strip().lower() for key in keys if key in labels), None)


def _service(name: str, labels: Mapping[str, str]) -> str | None:
    if subject := _first(labels, _SUBJECT_LABELS):
        return subject
    if pod := _first(labels, _POD_LABELS):
        return vocabulary.service_of_pod(pod)
    if name.startswith(("container_", "node_", "machine_")):  # Their `service` and `job` are the exporter's.
        return _first(labels, ("container", "name"))
    return _first(labels, (*_SERVICE_LABELS, "job"))


def _place(labels: Mapping[str, str]) -> tuple[object, ...]:
    """The columns of `_PLACES` from `pod` on."""
    status = _first(labels, _STATUS_LABELS) or ""
    # Istio reports 0 where no response came, and gRPC's failures under HTTP's 200.
    no_response = labels.get("response_code") == "0" or labels.get("grpc_response_status", "0") != "0"
    container = _first(labels, ("container", "container_name"))
    return (
        _first(labels, (*_POD_LABELS, "name")) or "",
        None if container == "pod" else container,
        labels.get("reporter"),
        _first(labels, ("source_workload",)) or "unknown",
        labels.get("namespace") if "reporter" not in labels and "service_name" not in labels else None,
        no_response or (len(status) == 3 and status.startswith("5")) or "error" in status,
        labels.get("span_kind", "server").lower().endswith(("server", "consumer")),
    )
