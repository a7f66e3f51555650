"""Files of a knowledge folder: kept inside it, and replaced whole or not at all."""

import os
from pathlib import Path

from filelock import BaseFileLock, FileLock

from incident_env.files import FileError, read_text, remove_drafts, write_whole

LOCKS = ".locks"


def inside(folder: Path, path: Path) -> Path:
    """Where `path` really is. Links are followed, as a mounted ConfigMap needs, but not out of `folder`."""
    real = Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links before Python 3.13
    if not real.is_relative_to(os.path.realpath(folder)):
        raise FileError(path, None, f"a link may not lead out of {folder}")
    return real


def read_inside(folder: Path, path: Path) -> str:
    """With Unix line ends. Empty if there is no such file."""
    if not os.path.lexists(path):
        return ""
    if not inside(folder, path).is_file():
        raise FileError(path, None, "not a regular file")
    return unix_lines(read_text(path))


def unix_lines(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def entry(folder: Path, name: str) -> Path:
    """The path of `name`, in the letter case that it has if it exists."""
    if os.path.lexists(folder / name) or not os.access(folder, os.R_OK) or not folder.is_dir():
        return folder / name
    return next(
        (path for path in sorted(folder.iterdir()) if path.name.lower() == name.lower()), folder / name
    )


def lock_of(folder: Path) -> BaseFileLock:
    """Every writer holds it, and may take it again. The system frees it when its holder dies."""
    locks = inside(folder, folder / LOCKS)
    locks.mkdir(parents=True, exist_ok=True)
    return FileLock(locks / "knowledge", is_singleton=True)


def replace_inside(folder: Path, path: Path, text: str) -> None:
    """Call it with the folder's lock held."""
    target = inside(folder, path)
    remove_drafts(target)
    write_whole(target, text)
