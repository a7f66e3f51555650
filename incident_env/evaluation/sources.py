"""A hash of an agent's source code, so that an edited agent starts a new run instead of resuming the old."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

_INSTALL_FOLDERS = ("site-packages", "dist-packages")


def source_hash(module_name: str) -> str | None:
    """Covers an imported module's whole package, and what that imports from the folder it lies in.

    None if the module has no source file. Installed libraries are left out, and so is this package, whose
    behaviour `world_version` stands for.
    """
    root = _root(module_name)
    texts = sorted(text for _, text in _reachable_sources(root)) if root else []
    return hashlib.sha256(b"\0".join(texts)).hexdigest() if texts else None


def own_files(module_name: str) -> dict[Path, Path]:
    """The same files unless they are installed, each by its path below the folder it is imported from."""
    root = _root(module_name)
    if root is None or root.parent.name in _INSTALL_FOLDERS:
        return {}
    return {file.relative_to(root.parent): file for file, _ in _reachable_sources(root)}


def _root(module_name: str) -> Path | None:
    top = sys.modules[module_name.partition(".")[0]]
    if folders := list(getattr(top, "__path__", [])):
        return Path(folders[0])
    file = getattr(top, "__file__", None)
    return Path(file) if file else None


def _reachable_sources(root: Path) -> Iterator[tuple[Path, bytes]]:
    seen, waiting = {root}, [root]
    while waiting:
        for file in _python_files(waiting.pop()):
            text = file.read_bytes().replace(b"\r\n", b"\n")
            yield file, text
            if root.parent.name not in _INSTALL_FOLDERS:
                found = _neighbours(_imported_names(text), root.parent) - seen
                seen |= found
                waiting += found


def _python_files(module: Path) -> list[Path]:
    return [file for file in (module.rglob("*.py") if module.is_dir() else [module]) if file.is_file()]


def _neighbours(names: set[str], folder: Path) -> set[Path]:
    candidates = {folder / f"{name}{ending}" for name in names - {"incident_env"} for ending in ("", ".py")}
    return {path for path in candidates if path.is_dir() or (path.suffix == ".py" and path.exists())}


def _imported_names(source: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a draft in the agent's package, which it evidently does not import
        return set()
    dotted = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    dotted += [
        node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level
    ]
    return {name.partition(".")[0] for name in dotted}
