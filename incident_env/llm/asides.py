"""What an agent with knowledge may ask for between steps. The world never hears of it."""

from collections.abc import Mapping
from typing import Final, Literal, NamedTuple, Protocol

from incident_env.episode.records import Aside, Known, Turn

Tool = Literal["load_skill", "save_note"]

LOAD_SKILL: Final = "load_skill"
SAVE_NOTE: Final = "save_note"

# Past either, a request goes to the environment, where it is an invalid action and costs a step.
MAX_IN_A_ROW = 5
MAX_PER_EPISODE = 20


class Signature(NamedTuple):
    summary: str
    field: str
    meaning: str  # of the field
    synonyms: tuple[str, ...]  # that models write for it


TOOLS: dict[Tool, Signature] = {
    LOAD_SKILL: Signature(
        "Read a skill of the catalogue in full. It costs no step.",
        "name",
        "The skill's name, as in the catalogue.",
        ("skill", "skill_name", "target"),
    ),
    SAVE_NOTE: Signature(
        "Keep a lasting fact about this system for later episodes. It costs no step.",
        "note",
        "One sentence, with no secret in it.",
        ("text", "content", "target"),
    ),
}


class Handbook(Protocol):
    """An agent's knowledge for one episode."""

    known: Known
    asides: list[Aside]  # so far

    def consult(self, tool: Tool, argument: str, asking: Turn) -> Aside: ...


def answer(handbook: Handbook | None, sent: object, in_a_row: int, asking: Turn) -> Aside | None:
    """None if what a model sent is no request to its knowledge, or is one too many."""
    if not handbook or not (request := _read_request(sent)):
        return None
    if in_a_row >= MAX_IN_A_ROW or len(handbook.asides) >= MAX_PER_EPISODE:
        return None
    return handbook.consult(*request, asking)


def _read_request(sent: object) -> tuple[Tool, str] | None:
    """The tool and its argument, if what a model sent asks for one."""
    if not isinstance(sent, Mapping):
        return None
    fields = {key.strip().lower(): value for key, value in sent.items() if isinstance(value, str)}
    for tool in TOOLS:
        if fields.get("action_type", "").strip().lower() == tool:
            spellings = (TOOLS[tool].field, *TOOLS[tool].synonyms)
            return tool, next(filter(None, map(fields.get, spellings)), "")
    return None
