"""A JSON file of faults as a table, so that its cells are read like any others."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from incident_env.aiops.reading.cells import LINE, Batch, heading_key
from incident_env.files import FileError, read_text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"this is not whole JSON: {error.msg}") from None
    except RecursionError:
        raise FileError(path, None, "it is nested too deeply") from None


def label_rows(path: Path, required: Sequence[str]) -> Batch | None:
    """From parallel lists, a list of records, or lists of records by hour. None if there are no faults."""
    records = [{heading_key(name): cell for name, cell in record.items()} for record in _records(path)]
    if not records:
        return None
    keys = dict.fromkeys(key for record in records for key in record)
    if missing := [name for name in required if heading_key(name) not in keys]:
        raise FileError(path, None, f"its faults have no {missing[0]}")
    cells = {key: [None if each.get(key) is None else str(each[key]) for each in records] for key in keys}
    frame = pl.DataFrame(cells, schema=dict.fromkeys(keys, pl.String)).with_columns(pl.lit(None).alias(LINE))
    return Batch(path, frame, {key: key for key in keys})


def _records(path: Path) -> list[dict[str, Any]]:
    content = read_json(path)
    lists = list(content.values()) if isinstance(content, dict) else [content]
    if all(isinstance(each, list) for each in lists):
        entries = [entry for each in lists for entry in each]
        if all(isinstance(entry, dict) for entry in entries):
            return entries
        if isinstance(content, dict) and len(set(map(len, lists))) == 1:
            return [dict(zip(content, row, strict=True)) for row in zip(*lists, strict=True)]
    raise FileError(path, None, "it must hold lists of one length, or a list of faults")
