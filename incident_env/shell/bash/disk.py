"""A shell's files as plain values, which are cheap to copy and hold no descriptor of the real system."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from bashkit import FileSystem

MAX_KEPT_BYTES = 8_000_000  # of all files together


class Entry(NamedTuple):
    path: str
    kind: str
    mode: int
    content: bytes  # of a link, its target


def entries_of(file_system: "FileSystem", skipped: Collection[str], directory: str = "") -> Iterator[Entry]:
    """A directory comes before what it holds."""
    if not (directory or file_system.exists("/")):  # `rm -rf /` takes even that.
        return
    for found in sorted(file_system.read_dir(directory or "/"), key=lambda each: each["name"]):
        path = f"{directory}/{found['name']}"
        kind, mode = found["metadata"]["file_type"], found["metadata"]["mode"]
        if path in skipped:
            continue
        if kind == "directory":
            yield Entry(path, kind, mode, b"")
            yield from entries_of(file_system, skipped, path)
        elif kind == "symlink":
            yield Entry(path, kind, mode, file_system.read_link(path).encode())
        elif kind == "file":
            yield Entry(path, kind, mode, file_system.read_file(path))


def restore(file_system: "FileSystem", entries: tuple[Entry, ...]) -> None:
    for path, kind, mode, content in entries:
        if file_system.exists(path):  # Every shell starts with this directory.
            continue
        if kind == "symlink":
            file_system.symlink(content.decode(), path)
            continue
        if kind == "directory":
            file_system.mkdir(path)
        else:
            file_system.write_file(path, content)
        file_system.chmod(path, mode)
