"""How much one command may do and show."""

MAX_CALLS = 4  # of kubectl, curl and sleep, so that one step is not a whole investigation
MAX_OUTPUT_CHARS = 16_000  # of each stream


def shown(text: str, *, whole: bool = True) -> str:
    """Output as it reaches an agent: clipped, and with no control character but newlines and tabs.

    A text that is not `whole` has lost its end already, so its length is unknown.
    """
    kept = text[:MAX_OUTPUT_CHARS]
    if not kept.replace("\n", "").isprintable():
        kept = "".join(char if char.isprintable() or char in "\n\t" else "?" for char in kept)
    if len(text) <= MAX_OUTPUT_CHARS:
        return kept
    length = f" of its {len(text)}" if whole else ""
    return f"{kept}\n[output clipped to {MAX_OUTPUT_CHARS}{length} characters: ask for less]\n"
