"""A report from a person: vague, about only part of the trouble, and wrong in some of what it says."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import resources

import yaml

from incident_env.world.draws import Draws
from incident_env.world.system import Component, Endpoint

MISREMEMBERED = (0.5, 2.0)  # times the minutes since the onset


@cache
def _sentences() -> dict[str, list[str]]:
    sentences: dict[str, list[str]] = yaml.safe_load(
        (resources.files(__package__) / "reports.yaml").read_text()
    )
    return sentences


def report_of(victim: Endpoint, since_s: float, suspects: Sequence[Component], draws: Draws) -> str:
    """The person has seen one victim, and guesses among services that have changed."""
    path = victim.name.partition("/")[2].partition("/")[0] or victim.name.removeprefix("consume ")
    blanks = {
        "feature": " ".join(re.findall("[A-Za-z]+", path)).lower(),
        "minutes": 5 * max(round(since_s * draws.between(*MISREMEMBERED) / 300), 1),
        "service": draws.choice(suspects).name,
    }
    return " ".join(draws.choice(each).format_map(blanks) for each in _sentences().values())
