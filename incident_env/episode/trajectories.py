"""The trajectory file: one record a line, appended by any number of processes.

A writer that is killed can leave half a line at the end. Readers pass over it, and the next writer moves it
to FILE.torn, so that the file stays plain JSON Lines and nothing is destroyed.
"""

import errno
import io
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
from filelock import FileLock
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from incident_env.episode.records import FORMAT, Fields, Record
from incident_env.errors import InputError, file_problem, first_problem
from incident_env.files import decode, encoding_of

DEFAULT_PATH = Path("sft_data/trajectories.jsonl")
MAX_LINE_CHARS = 64 * 2**20

_BLOCK_BYTES = 2**16
_FULL_OR_READ_ONLY = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM}

_log = logging.getLogger(__name__)


def append_record(path: str | Path, record: Record) -> None:
    """Add a record whole or not at all. The file and its folder are made if need be."""
    append_lines(Path(path), [line_of(record)])


def line_of(record: Record) -> bytes:
    """A record as the file holds it: in ASCII, with its newline."""
    line = _as_ascii(record).encode() + b"\n"
    if len(line) > MAX_LINE_CHARS:
        raise InputError(f"a record may have at most {MAX_LINE_CHARS:,} characters")
    return line


def line_of_fields(fields: Fields) -> bytes:
    """The same line, without the cost of validating a record that is only to be written."""
    with suppress(orjson.JSONEncodeError):
        line = orjson.dumps(fields) + b"\n"  # the copy also sheds the room to spare that orjson leaves
        if line.isascii() and len(line) <= MAX_LINE_CHARS:
            return line
    return line_of(Record.model_validate(fields))


def append_lines(path: Path, lines: Iterable[bytes]) -> None:
    """Add all of them or none. Taking the lock costs more than writing a record."""
    with _mended(path) as file:
        _append_whole(file, b"".join(lines))


def _as_ascii(record: Record) -> str:
    """ASCII loads whatever the reader's locale."""
    with suppress(PydanticSerializationError):  # at a lone surrogate, which a model's reply may hold
        if (text := record.model_dump_json()).isascii():
            return text
    return json.dumps(record.model_dump(), separators=(",", ":"))  # a third as fast


def prepare(path: str | Path) -> None:
    """Make the file ready for records, so that a path that cannot take them fails before anyone plays."""
    append_lines(Path(path), [])


@contextmanager
def despite_the_disk(complain: Callable[[str], None] | None) -> Iterator[None]:
    """Go on past a full disk or a read-only folder, if there is someone to `complain` to of the cause."""
    try:
        yield
    except OSError as error:
        if complain is None or error.errno not in _FULL_OR_READ_ONLY:
            raise
        complain(file_problem(error))


def read_records(path: str | Path) -> Iterator[Record]:
    """The file's records, one at a time. A bad one raises an `InputError` that names its line."""
    return (record for _, record in numbered_records(path))


def no_records_in(paths: Sequence[Path]) -> str:
    return f"{paths[0]} holds no records" if len(paths) == 1 else f"the {len(paths)} files hold no records"


def numbered_records(
    path: str | Path, on_damage: Callable[[str], None] | None = None
) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its line. With `on_damage`, a bad line is told to it and passed over."""
    for number, line in _lines(Path(path)):
        try:
            record = parse_record(line)
        except InputError as error:
            if on_damage is None:
                raise InputError(f"{path}, line {number}: {error}") from None
            on_damage(f"{path}, line {number}: {error}")
        else:
            yield number, record


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open("rb") as raw:
        encoding = encoding_of(raw.peek(2))
        text = io.TextIOWrapper(raw, encoding, errors="surrogateescape")
        number = 0
        try:
            while line := text.readline(MAX_LINE_CHARS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARS:
                    raise InputError(f"{path}, line {number}: longer than {MAX_LINE_CHARS:,} characters")
                last = not line.endswith("\n")
                line = line.strip().lstrip("\ufeff")  # files joined by `cat` have a mark on later lines too
                if last and _is_torn(line):
                    _log.warning("%s, line %d: passing over a record that was cut short", path, number)
                elif line:
                    yield number, line
                if last:
                    return  # what a live writer adds from here on would be the middle of a line
        except UnicodeDecodeError:
            raise InputError(f"{path}: cut short or damaged, since it is not valid {encoding}") from None


def parse_record(line: str) -> Record:
    try:
        fields = json.loads(line.encode())
    except UnicodeError:
        raise InputError("not UTF-8 text") from None
    except (ValueError, RecursionError):
        raise InputError("not valid JSON; a trajectory file has one whole record on each line") from None
    if not isinstance(fields, dict) or "format" not in fields:
        raise InputError("not a trajectory record, which is a JSON object with a 'format'")
    if isinstance(fields["format"], int) and fields["format"] > FORMAT:
        raise InputError(f"format {fields['format']} is newer than format {FORMAT}: upgrade incident-env")
    try:
        return Record.model_validate(fields)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def _is_torn(last_line: str) -> bool:
    """Whether a line with no newline is only the start of a record, or the zeros that a power cut leaves."""
    if not last_line.startswith(("{", "\0")):
        return False
    try:
        json.JSONDecoder().raw_decode(last_line)
    except (ValueError, RecursionError):
        return True
    return False


@contextmanager
def _mended(path: Path) -> Iterator[io.FileIO]:
    """The file, locked against other writers and ending in a whole line."""
    path = path.resolve()  # so that every name for the file leads to one lock
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a regular file, so it cannot hold trajectories")
    if path.parent.is_file():
        raise InputError(f"{path.parent} is a file, where a folder for {path.name} is needed")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock").acquire(poll_interval=0.002), path.open("a+b", buffering=0) as file:
        file.seek(0)
        if encoding_of(file.read(2)) != "utf-8":
            raise InputError(f"{path} is UTF-16: save it as UTF-8 before adding records to it")
        _mend_tail(file, aside=Path(f"{path}.torn"))
        yield file


def _mend_tail(file: io.FileIO, aside: Path) -> None:
    start = file.seek(_last_line_start(file))
    tail = file.read()
    if not tail:
        return
    text = decode(tail).strip()
    if _is_torn(text):
        with aside.open("ab") as kept:
            kept.write(tail + b"\n")
        file.truncate(start)
        _log.warning("%s: moved a record that was cut short to %s", file.name, aside.name)
    elif text:
        _append_whole(file, b"\n")
    else:
        file.truncate(start)


def _last_line_start(file: io.FileIO) -> int:
    end = file.seek(0, os.SEEK_END)
    while end > 0:
        start = file.seek(max(0, end - _BLOCK_BYTES))
        if (newline := file.read(end - start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0


def _append_whole(file: io.FileIO, data: bytes) -> None:
    size = file.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[file.write(data) :]
    except BaseException as error:  # a full disk, or Ctrl-C
        file.truncate(size)
        if isinstance(error, OSError):
            error.filename = file.name
        raise
