"""How one kind of software words its logs."""

from string import Formatter
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from incident_env.catalog.fields import Entry, Label, Name
from incident_env.errors import unknown_name

# What a process can notice about itself, and about a call that it makes.
Condition = Literal[
    "request",
    "request_failed",
    "request_slow",
    "chronic",
    "started",
    "crashed",
    "out_of_memory",
    "memory_pressure",
    "busy_thread",
    "stuck_threads",
    "queue_full",
    "pool_empty",
    "connection_held",
    "exception",
    "bad_setting",
    "bad_timestamp",
    "throttled",
    "handshake",
    "background_work",
    "lock_wait",
    "deadlock",
    "disk_full",
    "evicting",
    "cache_misses",
    "cpu_contention",
    "retransmits",
    "stuck_message",
    "no_threads",
    "rebalancing",
    "unreadable",
    "under_replicated",
    "many_topics",
    "call_fenced",
    "call_heavy",
    "call_timeout",
    "call_refused",
    "call_handshake",
    "call_throttled",
    "call_deadlock",
    "call_disk_full",
    "call_denied",
    "call_garbled",
    "call_failed",
    "call_slow",
]

LINE_FIELDS = ("date", "time", "level", "id", "message")
MESSAGE_FIELDS = (
    *("service", "version", "code", "setting", "operation", "status", "ms", "id"),
    *("peer", "used", "limit", "pct", "seconds"),
)
LEVELS = ("INFO", "WARN", "ERROR", "FATAL")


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


Wording = Annotated[Label, _with_fields(MESSAGE_FIELDS), AfterValidator(_with_level)]
Wordings = dict[Condition, Annotated[list[Wording], Field(min_length=1)]]


class Runtime(Entry):
    line: Annotated[Label, _with_fields(LINE_FIELDS)]
    levels: dict[str, Annotated[str, Field(pattern=r"^\w{1,20}$")]] = {}  # its own names for them
    like: Name | None = None  # the runtime whose wordings fill its gaps
    wordings: Wordings = {}
    held_out: Wordings = {}  # other words for the same conditions, which only a test split shows
