"""`--by`, which `eval` and `compare` share."""

from typing import Annotated

from typer import Option

from incident_env.errors import check_name

By = Annotated[
    list[str] | None,
    Option(
        "--by",
        metavar="mechanism|topology|novelty|hardness",
        help="A further table. May be repeated; --json has them all.",
    ),
]


def groupings(given: list[str] | None) -> list[str]:
    """Those to print, which always begin with the tasks."""
    from incident_env.evaluation.statistics.outcomes import GROUPINGS

    names = [name.strip().lower() for text in given or [] for name in text.split(",")]
    for name in names:
        check_name("grouping", name, GROUPINGS, "--by")
    return list(dict.fromkeys(["task", *names]))
