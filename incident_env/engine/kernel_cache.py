"""Where the kernels' machine code is kept between runs, and how stale or damaged code is kept from running.

Numba's own key misses an edit to a callee or a constant in another file, and Numba runs whatever bytes it
finds. So each entry point gets a folder that is named after its sources, with a checksum of its contents.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import platformdirs
from filelock import FileLock

_PACKAGE = Path(__file__).parent.parent
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
_CHECKSUM = "checksum"
_PATIENCE_S = 180  # for another process that is compiling the same kernel


@dataclass(frozen=True)
class CacheEntry:
    """The machine code of one entry point."""

    folder: Path
    read_only_copy: Path | None = None  # such as an image holds, which was compiled when it was built

    def is_filled(self) -> bool:
        return any(folder and (folder / _CHECKSUM).exists() for folder in (self.folder, self.read_only_copy))

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Remove damaged code before Numba loads any, and take the checksum of what Numba then writes."""
        with ExitStack() as lock:
            with suppress(OSError):  # A lock that times out raises this too.
                lock.enter_context(FileLock(f"{self.folder}.lock", timeout=_PATIENCE_S))
            if not _is_intact(self.folder):
                self._start_again()
            yield
            if not _is_intact(self.folder):
                with suppress(OSError):
                    (self.folder / _CHECKSUM).write_bytes(_checksum(self.folder))

    def _start_again(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.read_only_copy and _is_intact(self.read_only_copy):
            with suppress(OSError):
                for path in _machine_code(self.read_only_copy):
                    copy = self.folder / path.relative_to(self.read_only_copy)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
            if _checksum(self.folder) != _checksum(self.read_only_copy):
                shutil.rmtree(self.folder, ignore_errors=True)


def entry_for(function: Callable[..., object]) -> CacheEntry | None:
    """None if there is no folder to write to."""
    name = f"kernels/{function.__name__}-{source_digest(Path(function.__code__.co_filename))}"
    read_only_copy = None
    for root in _roots():
        if _is_writable(root):
            return CacheEntry(root / name, read_only_copy)
        read_only_copy = root / name
    return None


@cache
def source_digest(module: Path) -> str:
    digest = hashlib.sha256(str(module).encode())
    for source in sorted(sources_of(module)):
        digest.update(_source(source).encode())
    return digest.hexdigest()[:16]


def sources_of(module: Path) -> set[Path]:
    """A module and all that it imports from this package, however indirectly. Its kernels can use no more."""
    found, unread = {module}, [module]
    while unread:
        new = _imports(unread.pop()) - found
        found |= new
        unread += new
    return found


@cache
def _imports(module: Path) -> frozenset[Path]:
    """Found by a pattern, because parsing every source would add a tenth of a second to each start."""
    inside = module.is_relative_to(_PACKAGE)
    package = ".".join(module.parent.relative_to(_PACKAGE.parent).parts) if inside else module.parent.name
    names = set()
    for origin, members, whole in _IMPORT.findall(_source(module)):
        name = resolve_name(origin or whole, package)
        if name.partition(".")[0] == _PACKAGE.name:
            names.add(name)
            if _file_of(f"{name}.__init__"):  # Only a package's members can be modules.
                names.update(f"{name}.{member}" for member in re.findall(r"\w+", members))
    return frozenset(filter(None, map(_file_of, names)))


@cache
def _file_of(name: str) -> Path | None:
    stem = _PACKAGE.parent.joinpath(*name.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _source(module: Path) -> str:
    return module.read_text(encoding="utf-8")


def _roots() -> Iterator[Path]:
    """The folders to try. One that belongs to another user is left out, since we would run its code."""
    user = os.getuid() if hasattr(os, "getuid") else None
    chosen = os.environ.get("INCIDENT_ENV_CACHE") or platformdirs.user_cache_dir("incident-env")
    for root in (Path(chosen), Path(tempfile.gettempdir(), f"incident-env-{user}")):
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if user is None or root.lstat().st_uid in (user, 0):
                yield root


def _is_writable(root: Path) -> bool:
    try:
        (root / "kernels").mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=root / "kernels").close()
    except OSError:
        return False
    return True


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in _machine_code(folder):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest().encode()


def _machine_code(folder: Path) -> list[Path]:
    return sorted(folder.glob("*/*.nb[ic]"))
