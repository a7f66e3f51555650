"""Write the folder that `openenv push` uploads and that OpenEnv's `from_env(use_docker=False)` starts.

python deploy/space.py FOLDER

OpenEnv wants a package at the root and another named `server`, which an ordinary install must not have.
The folder holds only what the image is built from, so that no record or key is published.
"""

import re
import shutil
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]

FRONT_MATTER = """\
---
title: incident-env
sdk: docker
app_port: 8000
base_path: /
tags: [openenv]
---

"""
MODULES = {
    "__init__.py": 'from .client import IncidentEnv\n\n__all__ = ["IncidentEnv"]\n',
    "client.py": (
        "from openenv.core.generic_client import GenericEnvClient\n\n\n"
        'class IncidentEnv(GenericEnvClient):\n    """Its actions and observations are dictionaries."""\n'
    ),
    "server/__init__.py": "",
    "server/app.py": 'from incident_env.server import app\n\n__all__ = ["app"]\n',
}


def write_space(folder: Path) -> None:
    admitted = re.findall(r"^!(.+)", (CHECKOUT / ".dockerignore").read_text("utf-8"), re.MULTILINE)
    (folder / "server").mkdir(parents=True)
    for name in (*admitted, "Dockerfile", "openenv.yaml"):
        if (CHECKOUT / name).is_dir():
            shutil.copytree(
                CHECKOUT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*")
            )
        else:
            shutil.copy(CHECKOUT / name, folder)
    for name, text in MODULES.items():
        (folder / name).write_text(text, "utf-8")
    _insert(folder / "README.md", FRONT_MATTER, after="")
    _insert(folder / "pyproject.toml", 'server = "server"\n', after="[tool.setuptools.package-dir]\n")
    # A Space's page shows the console in a frame.
    _insert(folder / "Dockerfile", ' "--allow-host=huggingface.co",', after='"serve",')


def _insert(path: Path, text: str, after: str) -> None:
    old = path.read_text("utf-8")
    at = old.index(after) + len(after)
    path.write_text(old[:at] + text + old[at:], "utf-8")


def main() -> None:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    try:
        if folder.exists() and any(folder.iterdir()):
            sys.exit(f"error: {folder} is not empty: remove it, or name another folder")
        write_space(folder)
    except OSError as error:
        sys.exit(f"error: {error}")
    print(f"Wrote {folder}. Publish it with: openenv push {folder}")


if __name__ == "__main__":
    main()
