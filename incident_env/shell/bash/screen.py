"""How much one command may do and show."""

MAX_CALLS = 4  # of kubectl, curl and sleep, so that one step is not a whole investigation
MAX_PROGRAMS = 32
MAX_OUTPUT_CHARS = 16_000  # of each stream
MAX_PIPED_CHARS = 8_000_000  # through all of a command's pipes together
MAX_EXPANDED_CHARS = 16_384  # of a program's words, once their variables are filled in


def shown(text: str) -> str:
    """Output as it reaches an agent: clipped, and with no control character but newlines and tabs."""
    kept = text[:MAX_OUTPUT_CHARS]
    if not kept.replace("\n", "").isprintable():
        kept = "".join(char if char.isprintable() or char in "\n\t" else "?" for char in kept)
    if len(text) <= MAX_OUTPUT_CHARS:
        return kept
    return f"{kept}\n[output clipped to {MAX_OUTPUT_CHARS} of its {len(text)} characters: ask for less]\n"
