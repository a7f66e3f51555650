"""What an output gives away of a site's conventions and of a service's settings."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

NAMESPACE, SELECTOR = "namespace", "selector-label"
HISTOGRAM, JOB_LABEL, JOB, STATUS_LABEL = (
    "latency-histogram",
    "service-label",
    "service-value",
    "status-label",
)
SERVICE = "<service>"

# A row of `get -A -o wide`, whose last column selects by the row's own name.
_WIDE_ROW = re.compile(r"^([a-z0-9-]+) +([a-z0-9.-]+) .* (([\w./-]+)=\2) *$", re.MULTILINE)
_DESCRIBED = re.compile(
    r"\AName: +(\S+)$.*?^ +Image: +(\S+)$.*?^ +Limits:\n +cpu: +(\S+)\n +memory: +(\S+)$",
    re.MULTILINE | re.DOTALL,
)


class Clue(NamedTuple):
    subject: str
    value: str
    evidence: str  # as the output has it
    statement: str


def clues_in(output: str) -> list[Clue]:
    return [*_from_wide_rows(output), *_from_series(output), *_from_description(output)]


def series_in(output: str) -> list[tuple[dict[str, str], float]]:
    """The labels and values of an instant query's answer. None, if it is anything else."""
    try:
        return [(each["metric"], float(each["value"][1])) for each in json.loads(output)["data"]["result"]]
    except (ValueError, LookupError, TypeError):
        return []


def _from_wide_rows(output: str) -> Iterator[Clue]:
    rows = _WIDE_ROW.findall(output)
    if len({(row[0], row[3]) for row in rows}) == 1:  # so that it is the habit of all that were listed
        namespace, _, selector, label = rows[0]
        yield Clue(NAMESPACE, namespace, namespace, f"The services run in the namespace {namespace}.")
        yield Clue(SELECTOR, label, selector, f"A service's pods are selected with -l {label}={SERVICE}.")


def _from_series(output: str) -> Iterator[Clue]:
    """From the raw series of a histogram's count, which have a label with an HTTP status."""
    named = [labels for labels, _ in series_in(output) if labels.get("__name__", "").endswith("_count")]
    served = [labels for labels in named if _status_label(labels) and labels.get("pod", "").count("-") >= 2]
    if not served:
        return
    first, service = served[0], served[0]["pod"].rsplit("-", 2)[0]
    own = [labels for labels in served if labels["pod"].rsplit("-", 2)[0] == service]
    naming = [
        label
        for label, value in first.items()
        if label not in ("__name__", "pod", "namespace")
        and service in value
        and not re.search(r"^/|\s", value)  # a route may have the service's name in it too
        and all(labels.get(label) == value for labels in own)
    ]
    if not naming:
        return
    histogram, status, label = first["__name__"].removesuffix("_count"), _status_label(first), naming[0]
    job = SERVICE.join(first[label].rsplit(service, 1))
    yield Clue(HISTOGRAM, histogram, first["__name__"], f"Requests and their latency are in {histogram}_*.")
    yield Clue(JOB_LABEL, label, f'"{label}"', f"In Prometheus, the label {label} tells services apart.")
    yield Clue(JOB, job, f'"{first[label]}"', f'A service\'s series have {label}="{job}".')
    yield Clue(STATUS_LABEL, status, f'"{status}"', f"A request's HTTP status is in the label {status}.")


def _status_label(labels: dict[str, str]) -> str:
    return next((label for label, value in labels.items() if re.fullmatch(r"[1-5]\d\d", value)), "")


def _from_description(output: str) -> Iterator[Clue]:
    if "StrategyType:" in output and (match := _DESCRIBED.search(output)):
        service = match[1]
        for what, value in zip(("image", "CPU limit", "memory limit"), match.groups()[1:], strict=True):
            yield Clue(f"{service} {what}", value, value, f"The {what} of {service} is {value}.")
