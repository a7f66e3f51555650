"""Text in and out: how bytes become text, and how a file is replaced whole or not at all."""

import codecs
import glob
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO, cast

import webencodings

from incident_env.errors import InputError

MAX_BYTES = 4_000_000  # of a file that is read whole

_AS_WINDOWS_1252 = "incident-env.windows-1252"


class FileError(InputError):
    """A complaint about a file, at a line (from 1) if it has one."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(path, line, cause)
        self.path, self.line, self.cause = path, line, cause

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}" if self.line else f"{self.path}: {self.cause}"


def decode(raw: bytes, errors: str = _AS_WINDOWS_1252) -> str:
    """UTF-8, or what a byte-order mark names. By default, an invalid byte is read as older Windows would."""
    return cast(str, webencodings.decode(raw, "utf-8", errors)[0])


def encoding_of(start: bytes) -> str:
    """The codec that `decode` would use, for a file that is too large to decode at once."""
    return cast(str, webencodings.decode(start, "utf-8", "ignore")[1].name)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FileError(path, None, str(error.strerror)) from None
    if len(raw) > MAX_BYTES:
        raise FileError(path, None, f"a file may have at most {MAX_BYTES:,} bytes")
    return decode(raw)


@contextmanager
def replacing(path: Path, *, unless_empty: bool = False) -> Iterator[TextIO]:
    """A hidden draft that takes the place of `path`, and its permissions, once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with draft.open("x", encoding="utf-8", errors="replace", newline="\n") as file:
            with suppress(OSError):  # There may be no such file yet, or no permissions on this file system.
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if draft.stat().st_size or not unless_empty:
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def remove_drafts(path: Path) -> None:
    """Remove what killed writers of `path` have left. Call it only under a lock that all its writers take."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        draft.unlink(missing_ok=True)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS_1252, _as_windows_1252)
