"""Reading a model's reply as an action. `eval` and `ChatEnv` both read theirs here."""

from typing import Any, NamedTuple

from incident_env.episode.json_text import read_json, without_tags

Call = tuple[str, str]  # a tool's name, and its arguments as JSON text


class Said(NamedTuple):
    sent: dict[str, Any] | str  # A reply with no JSON stays text, for the environment to mark.
    reasoning: str  # that the model wrote in its text


def read_reply(text: str, call: Call | None) -> Said:
    if call is None:
        fields, reasoning = read_json(text, "action_type")
        return Said(fields or text, reasoning)
    name, arguments = call
    fields = read_json(arguments, "target").value
    if fields is None and arguments.strip() not in ("", "{}"):
        return Said(f"{name}({arguments})", without_tags(text))
    return Said({**(fields or {}), "action_type": name}, without_tags(text))


def one_line(text: str, max_chars: int) -> str:
    """Outside text made fit for a message: clipped, with no line break or terminal escape."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text[: 4 * max_chars]).split())
    return line if len(line) <= max_chars else line[: max_chars - 3] + "..."
