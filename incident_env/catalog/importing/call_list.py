"""A table of callers and callees, as a person or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from incident_env.catalog.fields import NAME_PATTERN
from incident_env.files import FileError, read_text

_DELIMITERS = ",;\t|"
_CALLER = re.compile(r"(caller|from|source|src|client|parent)( ?(service|name|workload|app))*")
_CALLEE = re.compile(
    r"(callee|to|target|destination|dest|dst|server|child|calls|dependency|depends on)"
    r"( ?(service|name|workload|app))*"
)
_ADDRESS = re.compile(r"(\.[a-z0-9-]+\.svc(\.cluster\.local)?)?(:\d+)?$")  # what follows a name in one


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class CallList(NamedTuple):
    calls: list[tuple[str, str]]  # caller and callee
    notes: list[str]


def read_call_lists(paths: Sequence[Path]) -> CallList:
    notes: list[str] = []
    return CallList([call for path in paths for call in _read(path, notes)], notes)


def _read(path: Path, notes: list[str]) -> list[tuple[str, str]]:
    rows = _rows(path)
    header, columns = next(((row, named) for row in rows if (named := _named_columns(row))), (None, (0, 1)))
    if header:
        rows = [row for row in rows if row.line > header.line and row.cells != header.cells]
        caller, callee = map(header.at, columns)
        if (caller.lower(), callee.lower()) != ("caller", "callee"):  # it could be a call, as client,server
            notes.append(f"Took line {header.line} of {path.name} as its header: {caller} calls {callee}.")
    else:
        rows, columns = _without_header(path, rows)
        notes.append(f"{path.name} has no header: took each row from line {rows[0].line} as caller,callee.")
    calls = []
    for row in rows:
        caller, callee = map(row.at, columns)
        if not (caller or callee):
            continue
        if not caller:
            raise FileError(path, row.line, f"the call to '{callee}' has no caller")
        if callee:
            calls.append((_name(path, row.line, caller), _name(path, row.line, callee)))
        else:
            notes.append(f"Skipped line {row.line} of {path.name}: '{caller}' has no callee.")
    if not calls:
        raise FileError(path, None, "it lists no calls")
    return calls


def _rows(path: Path) -> list[_Row]:
    """Those that say something, split at whichever delimiter makes pairs of the most."""
    text = read_text(path)
    if "\0" in text:
        raise FileError(path, None, "this is not text: save it as CSV")
    readings = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [_Row(reader.line_num, [" ".join(cell.split()) for cell in cells]) for cells in reader]
        except csv.Error as error:
            raise FileError(path, reader.line_num, str(error)) from None
        readings.append([row for row in rows if any(row.cells) and not row.at(0).startswith(("# ", "sep="))])
    return max(readings, key=lambda rows: (any(map(_named_columns, rows)), sum(map(_is_pair, rows))))


def _is_pair(row: _Row) -> bool:
    return sum(map(bool, row.cells)) >= 2


def _named_columns(row: _Row) -> tuple[int, int] | None:
    """The caller's and the callee's, if this row is a header."""
    headings = [re.sub(r"[\W_]+", " ", cell.lower()).strip() for cell in row.cells]
    callers, callees = (
        [column for column, heading in enumerate(headings) if pattern.fullmatch(heading)]
        for pattern in (_CALLER, _CALLEE)
    )
    callers += [column for column, heading in enumerate(headings) if heading == "service"]
    return (callers[0], callees[0]) if callers and callees else None


def _without_header(path: Path, rows: list[_Row]) -> tuple[list[_Row], tuple[int, int]]:
    """The rows from the first that has names in two cells, and the columns of those."""
    for index, row in enumerate(rows):
        columns = [column for column, cell in enumerate(row.cells) if re.search("[A-Za-z]", cell)]
        if len(columns) > 2:
            raise FileError(path, row.line, "name the columns to read with a header: caller,callee")
        if len(columns) == 2:
            return rows[index:], (columns[0], columns[1])
    raise FileError(path, None, "it lists no calls: expected the columns caller,callee")


def _name(path: Path, line: int, cell: str) -> str:
    name = _ADDRESS.sub("", cell.lower().rstrip("."), count=1).replace(" ", "-")
    if not re.fullmatch(NAME_PATTERN, name):
        raise FileError(
            path, line, f"'{cell[:80]}' is not one service's name: up to 63 of a-z, 0-9, '-', '_' and '.'"
        )
    return name
