"""How one kind of software words its logs."""

from string import Formatter
from typing import Annotated

from pydantic import AfterValidator, Field

from incident_env.catalog.conditions import Condition
from incident_env.catalog.fields import ChangeNotes, Entry, Label, Name, member_of
from incident_env.errors import unknown_name

LINE_FIELDS = ("date", "time", "level", "id", "message")
MESSAGE_FIELDS = (
    *("service", "version", "code", "setting", "operation", "status", "ms", "id"),
    *("peer", "port", "reply", "used", "limit", "pct", "seconds"),
)
LEVELS = ("INFO", "WARN", "ERROR", "FATAL")
MAX_WORDING_LINES = 12


def _with_fields(known: tuple[str, ...]) -> AfterValidator:
    def check(template: str) -> str:
        for _, field, spec, conversion in Formatter().parse(template):
            if field is not None and field not in known:
                raise ValueError(unknown_name("placeholder", field, known))
            if spec or conversion:
                raise ValueError(f"the placeholder '{field}' takes no format")
        return template

    return AfterValidator(check)


def _with_level(wording: str) -> str:
    if wording.partition(" ")[0] not in LEVELS:
        raise ValueError(f"a wording starts with its level: {', '.join(LEVELS)}")
    return wording


def _in_lines(wording: str) -> str:
    """A stack trace takes several lines."""
    lines = wording.rstrip("\n").split("\n")
    plain = all(len(line) <= 300 and line.isascii() and line.isprintable() for line in lines)
    if not plain or len(lines) > MAX_WORDING_LINES:
        raise ValueError(
            f"this takes up to {MAX_WORDING_LINES} lines of up to 300 printable ASCII characters"
        )
    return "\n".join(lines)


ConditionName = Annotated[Condition, member_of(Condition, "condition")]
Wording = Annotated[str, AfterValidator(_in_lines), _with_fields(MESSAGE_FIELDS), AfterValidator(_with_level)]
Wordings = dict[ConditionName, Annotated[list[Wording], Field(min_length=1)]]


class Runtime(Entry):
    line: Annotated[Label, _with_fields(LINE_FIELDS)]
    levels: dict[str, Annotated[str, Field(pattern=r"^\w{1,20}$")]] = {}  # its own names for them
    like: Name | None = None  # the runtime that fills its gaps
    wordings: Wordings = {}
    held_out: Wordings = {}  # other words for the same conditions, which only a test split shows
    replies: dict[
        ConditionName, Annotated[list[Label], Field(min_length=1)]
    ] = {}  # to a client that it fails
    changes: ChangeNotes = ChangeNotes()  # that harm nothing
    steps: dict[Label, list[ConditionName]] = {}  # of a pipeline's run, each with the conditions that stop it
