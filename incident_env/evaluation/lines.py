"""Adding many records to a trajectory file at once. Taking its lock costs more than writing a record."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic_core import PydanticSerializationError

from incident_env.episode.records import Record
from incident_env.episode.trajectories import MAX_LINE_CHARS, _append_whole, _mended
from incident_env.errors import InputError


def line_of(record: Record) -> bytes:
    """A record as the file holds it: in ASCII, with its newline."""
    line = _as_ascii(record).encode() + b"\n"
    if len(line) > MAX_LINE_CHARS:
        raise InputError(f"a record may have at most {MAX_LINE_CHARS:,} characters")
    return line


def append_lines(path: Path, lines: Iterable[bytes]) -> None:
    """Add all of them or none."""
    with _mended(path) as file:
        _append_whole(file, b"".join(lines))


def _as_ascii(record: Record) -> str:
    with suppress(PydanticSerializationError):  # at a lone surrogate, which a model's reply may hold
        if (text := record.model_dump_json()).isascii():
            return text
    return json.dumps(record.model_dump(), separators=(",", ":"))  # a third as fast
