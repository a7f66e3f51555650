"""A virtual environment for each plug-in that has requirements."""

import os
import re
import shlex
import shutil
import sys
import threading
import venv
from importlib.util import find_spec
from pathlib import Path

import polars as pl
from filelock import FileLock

from incident_env.aiops.folders import cache_folder, digest, digest_of_files
from incident_env.aiops.plugins.host import cause_of_end, child_environment
from incident_env.evaluation.programs.supervision import supervise
from incident_env.files import FileError, read_text

REQUIREMENTS_FILE = "requirements.txt"

_INSTALL_LIMIT_S = 3600.0


def requirements(folder: Path) -> list[str]:
    path = folder / REQUIREMENTS_FILE
    lines = read_text(path).splitlines() if path.is_file() else []
    return [text for line in lines if (text := re.sub(r"(^|\s)#.*", "", line).strip())]


def python_for(folder: Path) -> Path | None:
    """None if it requires nothing. The environment is built again when the requirements change."""
    if not (lines := requirements(folder)):
        return None
    home = _home(folder)
    named = [folder / word for line in lines for word in line.split()]  # wheels, and other lists
    contents = [digest_of_files(path.parent, [path]) for path in named if os.path.isfile(path)]  # noqa: PTH113
    stamp = home / f"installed-{digest(lines, contents, sys.version, pl.__file__, pl.__version__)}"
    with FileLock(home.with_suffix(".lock")):
        if not stamp.is_file():
            _install(folder, home)
            _lend_polars(home)
            stamp.touch()
    return home / "bin" / "python"


def discard(folder: Path) -> None:
    with FileLock(_home(folder).with_suffix(".lock")):
        shutil.rmtree(_home(folder), ignore_errors=True)


def _home(folder: Path) -> Path:
    return cache_folder("environments") / digest(folder)


def _install(folder: Path, home: Path) -> None:
    print(f"incident-env: installing the requirements of {folder.name!r}, once.", file=sys.stderr)
    python, have_pip = str(home / "bin" / "python"), find_spec("pip") is not None
    venv.create(home, clear=True, symlinks=True, with_pip=not have_pip)
    pip = [sys.executable, "-Pm", "pip", "--python", python] if have_pip else [python, "-Pm", "pip"]
    words = [*pip, "install", "--quiet", "--disable-pip-version-check", "--no-input", "-r", REQUIREMENTS_FILE]
    command = f"cd {shlex.quote(str(folder))} && exec {shlex.join(words)}"
    with Path(os.devnull).open("rb") as nothing:
        ended = supervise(
            command, child_environment(keep_path=False), nothing, _INSTALL_LIMIT_S, threading.Event()
        )
    if ended.status != 0:
        errors = re.findall("(?mi)^error: (.*)", ended.stderr)
        cause = errors[-1] if errors else cause_of_end(ended, _INSTALL_LIMIT_S)
        raise FileError(folder / REQUIREMENTS_FILE, None, f"pip could not install it: {cause}")


def _lend_polars(home: Path) -> None:
    """Tables come as Polars frames by default, so an environment without a Polars of its own gets ours."""
    (packages,) = home.glob("lib/*/site-packages")
    if not (packages / "polars").exists():
        for path in Path(pl.__file__).parents[1].glob("*polars*"):  # its compiled part is another package
            if not (packages / path.name).exists():
                (packages / path.name).symlink_to(path)
