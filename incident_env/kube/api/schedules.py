"""The schedules of CronJobs."""

import re
from datetime import UTC, datetime

_DESCRIPTORS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_TERM = r"(?:\*|(?:[0-9]{1,2}|[A-Za-z]{3})(?:-(?:[0-9]{1,2}|[A-Za-z]{3}))?)(?:/[0-9]{1,4})?"
_FIELD = re.compile(rf"{_TERM}(?:,{_TERM})*")


def cron_expression(schedule: str) -> str:
    """Five fields that `cronsim` can read. Raises ValueError for a schedule that is wrong or unsupported."""
    from cronsim import CronSim, CronSimError

    if schedule.startswith("@every "):
        raise ValueError("@every is not supported by this cluster")
    if schedule.startswith("@") and schedule not in _DESCRIPTORS:
        raise ValueError(f"unrecognized descriptor: {schedule}")
    fields = _DESCRIPTORS.get(schedule, schedule).replace("?", "*").split()
    if len(fields) != 5:
        raise ValueError(f"expected exactly 5 fields, found {len(fields)}: [{' '.join(fields)}]")
    # cronsim reads more than Kubernetes does, such as L for the last day and 7 for Sunday.
    if stray := next((field for field in fields if not _FIELD.fullmatch(field)), None):
        raise ValueError(f'failed to parse int from {stray}: strconv.Atoi: parsing "{stray}": invalid syntax')
    if re.search(r"(?<![/0-9])7", fields[4]):
        raise ValueError(f"end of range (7) above maximum (6): {fields[4]}")
    try:
        CronSim(expression := " ".join(fields), datetime(2000, 1, 1, tzinfo=UTC))
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()}: {schedule}") from None
    return expression
