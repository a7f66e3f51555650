"""The observations of Kafka and CI/CD as text. Each is written from its data alone."""

from collections.abc import Iterable

from incident_env.views.text import Data, age, latest_of, pairs


def lag_text(data: Data) -> str:
    return _listing(f"Lag of {data['service']}, furthest behind first:", _rows(data["queues"], "service"))


def partitions_text(data: Data) -> str:
    title = f"Partitions of {data['service']}: {_figures(data)}"
    return _listing(title, _rows(data["topics"], "topic"))


def group_text(data: Data) -> str:
    title = f"Group {data['service']} is {data['state']}: {_figures(data)}"
    return _listing(title, _rows(data["members"], "member"))


def dead_letters_text(data: Data) -> str:
    return _listing(f"Dead letters of {data['service']}, by producer:", _rows(data["producers"], "service"))


def schemas_text(data: Data) -> str:
    rows = (
        f"{row['subject']}: version {row['version']} by {row['service']}, {age(row['age_s'])} ago"
        for row in data["schemas"]
    )
    return _listing(f"Schemas in {data['service']}, latest first:", rows)


def runs_text(data: Data) -> str:
    def outcome(run: Data) -> str:
        uses = f", which uses {run['uses']}" if run["uses"] else ""
        uses += f": {run['message']}" if run["message"] else ""
        return f"stopped at '{run['failed_step']}'{uses}" if run["failed_step"] else "passed"

    rows = (f"{run['commit']} attempt {run['attempt']}: {outcome(run)}" for run in data["runs"])
    return _listing(f"Latest runs of {data['service']}:", rows)


def audit_text(data: Data) -> str:
    rows = (f"{row['service']}: {row['event']}, {age(row['age_s'])} ago" for row in data["events"])
    return _listing(f"{latest_of(data)} audit events of {data['service']}, latest first:", rows)


def _listing(title: str, rows: Iterable[str]) -> str:
    return "\n  ".join([title, *(list(rows) or ["none"])])


def _rows(rows: list[Data], key: str) -> Iterable[str]:
    return (f"{row[key]}: {pairs(row, key)}" for row in rows)


def _figures(data: Data) -> str:
    return ", ".join(f"{name} {value}" for name, value in data.items() if type(value) is int)
