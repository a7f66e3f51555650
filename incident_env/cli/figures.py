"""Estimates as text. `form` is a format string for one number."""

from incident_env.evaluation.statistics.intervals import Estimate


def figure(estimate: Estimate, form: str) -> str:
    return "-" if estimate.mean is None else form.format(estimate.mean)


def interval(estimate: Estimate, form: str) -> str:
    return " to ".join(map(form.format, estimate.ci95)) if estimate.ci95 else "-"


def with_interval(estimate: Estimate, form: str) -> str:
    return figure(estimate, form) + (f" ({interval(estimate, form)})" if estimate.ci95 else "")
