"""Quoting an observation: figures as it spelled them, and its words in backticks."""

from collections.abc import Iterable

from .readings import Data

_QUOTED_CHARS = 130


def figures(row: Data, *names: str) -> str:
    """Those that the row has, each beside any usual value."""
    usual = row.get("usual", {})
    return ", ".join(
        f"{name} {row[name]}"
        + (f" (usually {usual[name]})" if usual.get(name, row[name]) != row[name] else "")
        for name in dict.fromkeys(names)
        if name in row
    )


def quoted(text: str) -> str:
    """A long text is cut between two words, and any text before a backtick of its own."""
    text = text.strip().strip("`").partition("`")[0]
    return f"`{text if len(text) <= _QUOTED_CHARS else text[:_QUOTED_CHARS].rsplit(' ', 1)[0]}`"


def listed(items: Iterable[str], word: str = "and") -> str:
    *others, last = list(items) or ["nothing"]
    return f"{', '.join(others)} {word} {last}" if others else last


def firing(alerts: list[Data]) -> str:
    return listed(f"{alert['service']} has {quoted(alert['summary'])}" for alert in alerts[:2])
