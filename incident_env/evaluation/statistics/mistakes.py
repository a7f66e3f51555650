"""What went wrong with an agent's replies, which is often why a run scored badly."""

import operator
from typing import NamedTuple, Self

from incident_env.episode.records import CUT_OFF, Record

_MAX_REASON_CHARS = 200


class Mistakes(NamedTuple):
    """Counts over one episode or many."""

    actions: int = 0
    format_errors: int = 0  # replies that held no action
    invalid_actions: int = 0  # that could be read, and not played
    cut_off_replies: int = 0  # at the token limit
    refusals: int = 0  # after which another model answered
    first_invalid_reason: str | None = None

    @classmethod
    def of(cls, record: Record) -> Self:
        steps = record.steps
        reasons = [
            str(step.data["error"]) for step in steps if "error" in step.data and not step.format_error
        ]
        return cls(
            actions=len(steps),
            format_errors=sum(step.format_error for step in steps),
            invalid_actions=len(reasons),
            cut_off_replies=sum(step.finish_reason == CUT_OFF for step in steps),
            refusals=sum(step.refusals for step in steps),
            first_invalid_reason=reasons[0][:_MAX_REASON_CHARS] if reasons else None,
        )

    def plus(self, later: "Mistakes") -> "Mistakes":
        counts = map(operator.add, self[:-1], later[:-1])
        return Mistakes._make([*counts, self.first_invalid_reason or later.first_invalid_reason])

    @property
    def nothing_was_played(self) -> bool:
        return 0 < self.actions == self.format_errors + self.invalid_actions
