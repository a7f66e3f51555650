"""A CSV or Parquet file, in batches, as people and programs really save it."""

import csv
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from incident_env.aiops.reading.cells import LINE, Batch, heading_key
from incident_env.aiops.reading.notes import note
from incident_env.aiops.reading.torn import Flaws, find_flaws
from incident_env.files import FileError, decode, encoding_of

_BATCH_ROWS = 200_000
_HEAD_BYTES = 2**18
_HEADER_WITHIN_LINES = 50
_DELIMITERS = ",;\t|"


class _Header(NamedTuple):
    line: int  # from 1
    delimiter: str
    names: list[str]
    padded: bool  # with a space after each delimiter


def sheets_in(folder: Path) -> list[Path]:
    """Without the hidden files that editors and archivers leave."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        path for path in paths if path.suffix.lower() in (".csv", ".parquet") and path.name[0] not in ".~"
    ]


def first_sheet(folder: Path, *stems: str) -> list[Path]:
    """The first of these that the folder has, as a list of one or none."""
    paths = {path.stem.lower(): path for path in sheets_in(folder)}
    return [paths[stem] for stem in stems if stem in paths][:1]


def batches(path: Path, required: Sequence[str]) -> Iterator[Batch]:
    """Columns are found by heading, whatever their order, case or punctuation."""
    try:
        yield from _parquet(path, required) if path.suffix.lower() == ".parquet" else _csv(path, required)
    except pl.exceptions.PolarsError as error:
        raise FileError(path, None, f"it cannot be read: {str(error).splitlines()[0]}") from None


def all_batches(paths: Sequence[Path], required: Sequence[str]) -> Iterator[Batch]:
    return (batch for path in paths for batch in batches(path, required))


def _parquet(path: Path, required: Sequence[str]) -> Iterator[Batch]:
    rows = pl.scan_parquet(path, glob=False)
    columns = {heading_key(name): name for name in rows.collect_schema()}
    if not columns.keys() >= set(map(heading_key, required)):
        raise FileError(path, None, f"it needs the columns {', '.join(required)}")
    for frame in rows.with_row_index(LINE, 1).collect_batches(chunk_size=_BATCH_ROWS):
        yield Batch(path, frame, columns)


def _csv(path: Path, required: Sequence[str]) -> Iterator[Batch]:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    header = _find_header(path, decode(head, "replace"), required)
    encoding = encoding_of(head)
    with path.open(encoding=encoding, errors="replace") as file:
        flaws = _flaws(path, file, header, required)
        if encoding == "utf-8" and b"\n" in head and not (flaws.torn or flaws.requoted):
            yield from _rows(path, path, header, required[0])
            return
        file.seek(0)
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "copy.csv").open("w", encoding="utf-8", newline="") as copy:
                copy.writelines(flaws.mended(file))
            yield from _rows(path, Path(copy.name), header, required[0])


def _flaws(path: Path, lines: Iterable[str], header: _Header, required: Sequence[str]) -> Flaws:
    """A row may lack empty cells at its end, but no required one, except the parent of a root span."""
    keys = [heading_key(name) for name in header.names]
    fewest = 1 + max(keys.index(key) for key in map(heading_key, required) if "parent" not in key)
    body = islice(enumerate(lines, start=1), header.line, None)
    flaws = find_flaws(body, header.delimiter, fewest, len(keys))
    if torn := flaws.torn:
        cause = f"this line is not a whole row of {len(keys)} cells"
        if len(torn) > max(flaws.whole_rows, 1):
            raise FileError(path, torn[0], f"{cause}, nor are most others: quote cells that hold a separator")
        more = f", as are {len(torn) - 1:,} more, the last at line {torn[-1]}" if torn[1:] else ""
        note(path, torn[0], f"{cause}, and is skipped{more}")
    return flaws


def _rows(path: Path, source: Path, header: _Header, first_required: str) -> Iterator[Batch]:
    names = [
        name if name and name not in header.names[:n] else f"\0{n}" for n, name in enumerate(header.names)
    ]
    columns = {heading_key(name): name for name in reversed(names) if not name.startswith("\0")}
    keys = Counter(key for name in header.names if (key := heading_key(name)))
    if twice := [columns[key] for key, count in keys.items() if count > 1]:
        note(path, header.line, f"several columns are named {twice[0]}, and only the first is read")
    rows = pl.scan_csv(
        source,
        glob=False,
        skip_lines=header.line - 1,
        separator=header.delimiter,
        truncate_ragged_lines=True,
        infer_schema=False,
        new_columns=names,
        encoding="utf8-lossy",
    ).with_row_index(LINE, header.line + 1)
    if header.padded:
        rows = rows.with_columns(pl.col(names[1:]).str.strip_prefix(" "))
    first = columns[heading_key(first_required)]
    blank = pl.all_horizontal(pl.col(names).str.strip_chars().fill_null("") == "")
    header_again = pl.col(first).str.strip_chars("\ufeff ").eq_missing(first)
    for frame in rows.filter(~blank & ~header_again).collect_batches(chunk_size=_BATCH_ROWS):
        if frame.height:
            yield Batch(path, frame, columns, header.delimiter)


def _find_header(path: Path, head: str, required: Sequence[str]) -> _Header:
    wanted = set(map(heading_key, required))
    for line, text in enumerate(re.split("\r\n|[\r\n]", head)[:_HEADER_WITHIN_LINES], start=1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=delimiter), [])
            if len(cells) > 1 and wanted <= set(map(heading_key, cells)):
                padded = all(cell.startswith(" ") for cell in cells[1:])
                return _Header(line, delimiter, [cell.strip() for cell in cells], padded)
    raise FileError(path, None, f"it needs a header with the columns {', '.join(required)}")
