"""The `runbook` section of a fault file: what an operator would have written down. No incident reads it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.catalog.fields import Folded, Kind, Part, field_name
from incident_env.errors import unknown_name

# docs/runbook.md says what each of these looks like.
Sign = Annotated[
    Literal[
        # Of a service.
        "crashing",
        "pods_gone",
        "more_pods",
        "cache_misses",
        "disk_full",
        "tls_errors",
        "throttling",
        "clock_offset",
        "heap_growth",
        "memory_growth",
        "costly_requests",
        "lock_waits",
        "deadlocks",
        "mixed_versions",
        "one_version_fails",
        "more_traffic",
        "cpu_full",
        "threads_full",
        "connections_full",
        "own_errors",
        # Of the calls to a service, or from it.
        "steady_delay",
        "uneven_delay",
        "bad_answers",
        "calls_refused",
        "calls_cut_short",
        # Of a client of the service that suffers.
        "larger_requests",
        "more_requests",
        "retries",
        "blocked_sessions",
        "idle_connections",
        "more_topics",
        "unreadable_messages",
        # Of a consumer group.
        "rebalancing",
        "idle_member",
        "redelivery",
        "small_polls",
        # Of a pipeline's runs.
        "runs_stop",
    ],
    BeforeValidator(field_name),
]


def _a_remedy(name: str) -> str:
    remedies = [each for each, action in ACTION_TYPES.items() if action.role == "remedy"]
    if name not in remedies:
        raise ValueError(unknown_name("remedy", name, remedies))
    return name


def _one_word(word: str) -> str:
    if not (word.isascii() and word.isalnum()):
        raise ValueError("this takes one word, of letters and digits")
    return word


class Remedy(Part):
    action: Annotated[str, BeforeValidator(field_name), AfterValidator(_a_remedy)]
    to: Annotated[Literal["self", "peer"], Folded] = "self"
    usual_replicas: bool = False  # whether `scale_service` returns to the usual number instead of doubling


def _spelled_out(remedy: object) -> object:
    return {"action": remedy} if isinstance(remedy, str) else remedy


Remedies = list[Annotated[Remedy, BeforeValidator(_spelled_out)]]


class RunbookPage(Part):
    """How to recognise one fault type, and what may mend it."""

    summary: str = ""  # of what is wrong; by default the fault's own
    signs: Annotated[list[Sign], Field(min_length=1)]
    sometimes: list[Sign] = []  # further signs, whose absence says nothing
    kinds: list[Kind] = []  # of the service that is to blame, if not any
    peer_kinds: list[Kind] = []  # likewise, of the other service that it involves
    # How words begin that would make a change's description, or a failed run's message, suspicious.
    words: list[Annotated[str, Folded, AfterValidator(_one_word)]] = []
    remedies: Annotated[Remedies, Field(min_length=1)]  # of which one is needed
    afterwards: Remedies = []  # all of which follow it
