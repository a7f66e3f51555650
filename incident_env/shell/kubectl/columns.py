"""Text in columns, aligned as Go's tabwriter aligns it."""

from collections.abc import Sequence
from itertools import groupby

_NARROWEST, _GAP = 6, 3
_WIDEST = 256  # or one long cell of a client's making would pad thousands of lines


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
    blocks, column = [lines], 0
    while blocks := [block for wider in blocks for block in _blocks(wider, column)]:
        for block in blocks:
            width = min(max([len(cells[column]) for cells in block]), _WIDEST)
            for cells in block:
                cells[column] = cells[column].ljust(width) + "  "
        column += 1
    return "\n".join(map("".join, lines))


def _blocks(lines: list[list[str]], column: int) -> list[list[list[str]]]:
    """The runs of lines in which a tab ends that column."""
    return [list(run) for is_ended, run in groupby(lines, lambda cells: len(cells) > column + 1) if is_ended]
