"""A new plug-in's folder, with an algorithm that already works."""

from pathlib import Path

from incident_env.aiops.contract import Task
from incident_env.aiops.plugins.environments import REQUIREMENTS_FILE
from incident_env.aiops.plugins.guest import ENTRY_FILE
from incident_env.errors import InputError
from incident_env.llm.templates import templates_of

_REQUIREMENTS = """\
# With no requirements, the algorithm runs with incident-env's own packages: Polars, NumPy, scikit-learn.
# With any, it gets a virtual environment that has only those, and Polars. For example:
# scikit-learn==1.5.2
"""


def write_template(folder: Path, task: Task) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists: name a new folder, or an empty one")
    templates = templates_of(__package__, keep_trailing_newline=True)
    code = templates.get_template("algorithm.py.jinja").render(task=task)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ENTRY_FILE).write_text(code, encoding="utf-8")
    (folder / REQUIREMENTS_FILE).write_text(_REQUIREMENTS, encoding="utf-8")
