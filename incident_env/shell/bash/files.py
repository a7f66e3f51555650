"""The files of the shell that is running now, for the programs that it calls. None is a real file."""

import posixpath
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bashkit import FileSystem


class Place(NamedTuple):
    """Where a program runs. The file system is a function, since most programs never need one made."""

    file_system: Callable[[], "FileSystem"]
    directory: str

    def path(self, name: str) -> str:
        return posixpath.join(self.directory, name)


PLACE: ContextVar[Place | None] = ContextVar("place", default=None)


def read_file(path: str) -> str | None:
    """None if there is no such file, or no shell is running. A path may be relative."""
    if (place := PLACE.get()) is None:
        return None
    try:
        return place.file_system().read_file(place.path(path)).decode(errors="replace")
    except (RuntimeError, UnicodeEncodeError):
        return None


def write_file(path: str, text: str) -> None:
    """Raises `OSError` if the directory is missing, the file is too large or no shell is running."""
    if (place := PLACE.get()) is None:
        raise OSError(f"{path}: Read-only file system")
    try:
        place.file_system().write_file(place.path(path), text.encode(errors="replace"))
    except (RuntimeError, UnicodeEncodeError) as error:
        raise OSError(f"{path}: {error}") from None


def names_in(directory: str) -> list[str] | None:
    """In order, and without links, which could lead in a circle. None if it is no directory."""
    if (place := PLACE.get()) is None:
        return None
    try:
        entries = place.file_system().read_dir(place.path(directory))
    except RuntimeError:
        return None
    return sorted(entry["name"] for entry in entries if entry["metadata"]["file_type"] != "symlink")
