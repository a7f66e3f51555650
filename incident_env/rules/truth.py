"""The answer, which only the grader reads."""

from dataclasses import dataclass

from incident_env.engine.tables import Table


@dataclass(slots=True)
class Cause:
    """A fault that the agent is to find. The world's other faults are harmless."""

    fault: int  # its first row among the world's faults
    service: int  # NONE for a false alarm, whose fault has ended
    fault_type: int
    confirm_by_query: bool  # a query that shows it stands in for recovery
    # What its reference plan edits besides its seat, with a bit for each Spec field.
    planned: int
    peer: int
    planned_on_peer: int


Truth = Table[Cause]
