"""Finding the lines of a CSV file that are no whole row, as when a writer died or two wrote at once."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

_MOST_LINES = 10_000  # of one row, such as a log message that holds a stack trace


@dataclass
class Flaws:
    """Lines count from 1."""

    whole_rows: int = 0
    torn: list[int] = field(default_factory=list)
    requoted: dict[int, str] = field(default_factory=dict)  # whole rows that Polars would misread

    def mended(self, lines: Iterable[str]) -> Iterator[str]:
        """A torn line is left blank, so that the others keep their numbers."""
        changes = dict.fromkeys(self.torn, "") | self.requoted
        for number, line in enumerate(lines, start=1):
            yield changes[number] + "\n" if number in changes else line


def find_flaws(lines: Iterator[tuple[int, str]], delimiter: str, fewest: int, most: int) -> Flaws:
    """A row has from `fewest` to `most` cells, and any beyond those are empty. Its lines end in \\n."""
    mark = re.escape(delimiter)
    quoted, plain = r'"(?:[^"]++|"")*+"', rf'[^{mark}"\n]*+'

    def row_of(cell: str) -> re.Pattern[str]:
        return re.compile(rf"{cell}(?:{mark}{cell}){{{fewest - 1},{most - 1}}}+(?:{mark} *+)*+\n?")

    whole = row_of(rf"(?>{quoted}|{plain})")
    with_bare_quotes = row_of(rf'(?>{quoted}|(?!")[^{mark}\n]*+)')
    flaws, again = Flaws(), deque[tuple[int, str]]()

    def following() -> tuple[int, str] | None:
        return again.popleft() if again else next(lines, None)

    while entry := following():
        number, line = entry
        # The last line may have been cut in the middle of a number, which shows only if cells are missing.
        cut = line[-1] != "\n" and '"' not in line and line.count(delimiter) < most - 1
        if ('"' not in line and line.count(delimiter) == most - 1) or (not cut and whole.fullmatch(line)):
            flaws.whole_rows += 1
        elif not cut and with_bare_quotes.fullmatch(line):
            flaws.whole_rows += 1
            flaws.requoted[number] = _requoted(
                re.findall(rf"(?:^|{mark})({quoted}|[^{mark}\n]*)", line), delimiter
            )
        elif line.strip(f"{delimiter} \t\n"):
            rest = _to_closing_quote(iter(following, None)) if line.count('"') % 2 else []
            if rest and whole.fullmatch(line + "".join(text for _, text in rest)):
                flaws.whole_rows += 1
            else:
                flaws.torn.append(number)
                again.extendleft(reversed(rest))
    return flaws


def _to_closing_quote(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    taken = []
    for entry in lines:
        taken.append(entry)
        if entry[1].count('"') % 2 or len(taken) == _MOST_LINES:
            break
    return taken


def _requoted(cells: list[str], delimiter: str) -> str:
    return delimiter.join(
        '"' + cell.replace('"', '""') + '"' if '"' in cell and cell[0] != '"' else cell for cell in cells
    )
