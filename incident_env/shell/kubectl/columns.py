"""Text in columns, aligned as Go's tabwriter aligns it."""

from collections.abc import Sequence

_NARROWEST, _GAP = 6, 3


def table(rows: Sequence[Sequence[object]]) -> str:
    """All rows have the same number of cells."""
    if not rows:
        return ""
    *columns, last = (list(map(str, column)) for column in zip(*rows, strict=True))
    widths = (max(max(map(len, column)) + _GAP, _NARROWEST) for column in columns)
    line = "".join(f"%-{width}s" for width in widths) + "%s\n"
    return "".join(map(line.__mod__, zip(*columns, last, strict=True)))


def aligned(text: str) -> str:
    """A tab ends a cell, and a column is as wide as its cells in the lines that follow one another."""
    lines = [line.split("\t") for line in text.split("\n")]
    remaining, column = [place for place, cells in enumerate(lines) if len(cells) > 1], 0
    while remaining:
        first = 0
        for end, place in enumerate(remaining, 1):
            if end == len(remaining) or remaining[end] != place + 1:
                block = [lines[each] for each in remaining[first:end]]
                width = 2 + max(len(cells[column]) for cells in block)
                for cells in block:
                    cells[column] = cells[column].ljust(width)
                first = end
        column += 1
        remaining = [place for place in remaining if len(lines[place]) > column + 1]
    return "\n".join(map("".join, lines))
