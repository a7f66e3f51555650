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
    top = sys.modules[module_name.partition(".")[0]]
    if folders := list(getattr(top, "__path__", [])):
        root = Path(folders[0])
    elif file := getattr(top, "__file__", None):
        root = Path(file)
    else:
        return None
    texts = sorted(_reachable_sources(root))
    return hashlib.sha256(b"\0".join(texts)).hexdigest() if texts else None


def _reachable_sources(root: Path) -> Iterator[bytes]:
    seen, waiting = {root}, [root]
    while waiting:
        for file in _python_files(waiting.pop()):
            text = file.read_bytes().replace(b"\r\n", b"\n")
            yield text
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
