"""The files of the shell that is running now, for the programs that it calls. None is a real file."""

import posixpath
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from bashkit import FileSystem


class Files(Protocol):
    def read(self, path: str) -> str | None: ...
    def write(self, path: str, text: str) -> None: ...
    def names(self, directory: str) -> list[str] | None: ...


class Place(NamedTuple):
    """Where a program runs. The file system is a function, since most programs never need one made."""

    file_system: Callable[[], "FileSystem"]
    directory: str

    def path(self, name: str) -> str:
        return posixpath.join(self.directory, name)

    def read(self, path: str) -> str | None:
        try:
            return self.file_system().read_file(self.path(path)).decode(errors="replace")
        except (RuntimeError, UnicodeEncodeError):
            return None

    def write(self, path: str, text: str) -> None:
        try:
            self.file_system().write_file(self.path(path), text.encode(errors="replace"))
        except (RuntimeError, UnicodeEncodeError) as error:
            raise OSError(f"{path}: {error}") from None

    def names(self, directory: str) -> list[str] | None:
        try:
            entries = self.file_system().read_dir(self.path(directory))
        except (RuntimeError, UnicodeEncodeError):
            return None
        return sorted(entry["name"] for entry in entries if entry["metadata"]["file_type"] != "symlink")


PLACE: ContextVar[Files | None] = ContextVar("place", default=None)


def read_file(path: str) -> str | None:
    """None if there is no such file, or no shell is running. A path may be relative."""
    return None if (place := PLACE.get()) is None else place.read(path)


def write_file(path: str, text: str) -> None:
    """Raises `OSError` if the directory is missing, the file is too large or no shell is running."""
    if (place := PLACE.get()) is None:
        raise OSError(f"{path}: Read-only file system")
    place.write(path, text)


def names_in(directory: str) -> list[str] | None:
    """In order, and without links, which could lead in a circle. None if it is no directory."""
    return None if (place := PLACE.get()) is None else place.names(directory)
