"""A dataset card, in the form that the Hugging Face Hub reads from a README.md."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import yaml

from incident_env.errors import InputError
from incident_env.evaluation.export.counts import Counts
from incident_env.evaluation.export.overlap import TEST_INCIDENTS
from incident_env.files import read_text
from incident_env.llm.replies import one_line
from incident_env.llm.templates import renderer

_MARK = "<!-- Written by `incident-env export`, which replaces this file while this line is in it. -->"
_NAME_CHARS = 200


def check_replaceable(card: Path) -> None:
    """A card is usually called README.md, and so is much else."""
    if card.exists() and card.stat().st_size and _MARK not in read_text(card):
        raise InputError(f"--card {card} was not written by export, and would be lost")


def card_text(card: Path, splits: Mapping[str, Path], options: Mapping[str, object], counts: Counts) -> str:
    folder = card.resolve().parent
    files = {
        split: Path(os.path.relpath(path.resolve(), folder)).as_posix() for split, path in splits.items()
    }
    data_files = [{"split": split, "path": path} for split, path in files.items()]
    header = {
        "task_categories": ["text-generation"],
        "language": ["en"],
        "tags": ["incident-env", "synthetic"],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    return (
        renderer("incident_env.evaluation.export")(
            "card",
            header=yaml.safe_dump(header, sort_keys=False).strip(),
            mark=_MARK,
            files=files,
            rows={
                "train": counts.rows.total() - counts.validation_rows,
                "validation": counts.validation_rows,
            },
            options=options,
            counts=counts,
            test_incidents=TEST_INCIDENTS,
            code=_code,
        )
        + "\n"
    )


def _code(value: object) -> str:
    """Names come from records, and must stay text in a table's cell."""
    return f"`{re.sub('[`|]', '?', one_line(str(value), _NAME_CHARS))}`"
