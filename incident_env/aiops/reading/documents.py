"""The JSON documents of a file that a tool exported: one in all, or one on each line."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from incident_env.aiops.reading.notes import note
from incident_env.files import FileError, decode

MAX_BYTES = 256_000_000  # A file is parsed whole, which takes several times its size in memory.


def documents(path: Path) -> Iterator[tuple[int | None, Any]]:
    """Each with its line, if the file has one on each. A list stands for its items."""
    if path.stat().st_size > MAX_BYTES:
        raise FileError(path, None, f"an export may have at most {MAX_BYTES:,} bytes: split it by time")
    text = decode(path.read_bytes())
    try:
        whole = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        yield from _lines(path, text, FileError(path, error.lineno, f"this is not whole JSON: {error.msg}"))
    else:
        yield from ((None, each) for each in (whole if isinstance(whole, list) else [whole]))


def _lines(path: Path, text: str, refusal: FileError) -> Iterator[tuple[int, Any]]:
    """An indented object is a part of a larger document that is broken, and no document of its own."""
    found, torn = False, []
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            document = orjson.loads(line) if line.startswith("{") else None
        except orjson.JSONDecodeError:
            document = None
        if document is not None:
            found = True
            yield number, document
        elif line.strip():
            torn.append(number)
    if not found:
        raise refusal
    if torn:
        more = f", as are {len(torn) - 1:,} more" if torn[1:] else ""
        note(path, torn[0], f"this line is not whole JSON, and is skipped{more}")
