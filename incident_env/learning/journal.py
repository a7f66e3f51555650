"""A file of JSON lines that only grows. A line that a kill has torn is dropped."""

import json
import os
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from incident_env.errors import first_problem
from incident_env.files import FileError

FORMAT = 1

_Line = TypeVar("_Line", bound=BaseModel)


class Journal(Generic[_Line]):
    """Its one writer holds the run's lock."""

    def __init__(self, path: Path, adapter: TypeAdapter[_Line]) -> None:
        self._path, self._adapter = path, adapter
        raw = path.read_bytes() if path.exists() else b""
        whole = raw[: raw.rfind(b"\n") + 1]
        self.lines = [self._read(line, at) for at, line in enumerate(whole.splitlines(), 1) if line.strip()]
        if len(whole) < len(raw):
            os.truncate(path, len(whole))

    def append(self, line: _Line) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(json.dumps({"format": FORMAT, **line.model_dump()}).encode() + b"\n")
        self.lines.append(line)

    def _read(self, line: bytes, number: int) -> _Line:
        try:
            fields = json.loads(line)
            if (version := fields.pop("format", None)) != FORMAT:
                raise FileError(
                    self._path, number, f"format {version} is not {FORMAT}, which this version reads"
                )
            return self._adapter.validate_python(fields)
        except ValidationError as error:
            raise FileError(self._path, number, first_problem(error)) from None
        except (json.JSONDecodeError, UnicodeDecodeError, AttributeError, TypeError):
            raise FileError(self._path, number, "this line is not a JSON object") from None
