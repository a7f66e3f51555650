"""How a connection can end."""

from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.kube.state.runs import ContainerRun, PodRun


class Reached(NamedTuple):
    run: PodRun
    container: ContainerRun  # that listens


class Missed(NamedTuple):
    condition: Condition  # that the caller notices
    reply: str = ""


Ends = list[tuple[float, Reached | Missed]]  # each with its share of the connections

REFUSED = Missed(Condition.CALL_REFUSED, "connection refused")
TIMED_OUT = Missed(Condition.CALL_TIMEOUT, "i/o timeout")


def first_miss(ends: Ends) -> Missed | None:
    """Why none arrives, if none does."""
    misses = [end for _, end in ends if isinstance(end, Missed)]
    return misses[0] if len(misses) == len(ends) else None
