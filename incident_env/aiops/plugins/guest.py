"""The algorithm's side of a run. As a script, it asks the workbench for one case or table at a time.

It imports only the standard library, since it runs in environments that have nothing else of ours.
"""

from __future__ import annotations

import importlib
import io
import json
import os
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

ENTRY_FILE = "algorithm.py"
FRAMES = ("polars", "pandas", "lists")

_PACKAGE = Path(__file__).parents[2]
_MAX_MESSAGE_CHARS = 400

Report = Callable[[dict[str, Any]], object]


def play(algorithm: Any, training: Any, cases: Iterable[Any], report: Report) -> None:
    """An exception in one case is that case's answer. One in training is the caller's."""
    if hasattr(algorithm, "train"):
        algorithm.train(training)
    for case in cases:
        try:
            answer = plain(algorithm.detect(case))
            reply = {"answer": answer, "threshold": plain(getattr(algorithm, "threshold", None))}
        except Exception as error:
            reply = {"error": explain(error)}
        report(reply)


def plain(value: Any) -> Any:
    """Arrays, series and their scalars as JSON values. Anything else becomes a note of its type."""
    for method in ("tolist", "to_list"):
        if hasattr(value, method):
            value = getattr(value, method)()
            break
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value if isinstance(value, str | int | float | None) else {"a value of type": type(value).__name__}


def explain(error: BaseException) -> str:
    """In one line, with the last place that it passed in the algorithm's own files."""
    kind = type(error).__name__
    text = str(error) if kind == "InputError" else f"{kind}: {error}"  # a baseline's refusal is no crash
    what = " ".join(text.split()).removesuffix(":")[:_MAX_MESSAGE_CHARS]
    libraries = ("<", str(_PACKAGE), sys.prefix, sys.base_prefix)
    own = [
        each for each in traceback.extract_tb(error.__traceback__) if not each.filename.startswith(libraries)
    ]
    return f"{what} ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else what


def frames_of(algorithm: Any) -> str:
    frames = getattr(algorithm, "frames", FRAMES[0])
    if frames not in FRAMES:
        raise ValueError(f"frames must be one of {', '.join(FRAMES)}")
    return frames


def decode(payload: bytes, frames: str, columns: dict[str, type]) -> Any:
    """From whichever format the library reads with nothing else installed."""
    if frames == "lists":
        return json.loads(payload)
    try:
        library = importlib.import_module(frames)
    except ModuleNotFoundError:
        advice = (
            f"add {frames} to the algorithm's requirements, or set `frames` to another of {', '.join(FRAMES)}"
        )
        raise ModuleNotFoundError(advice) from None
    if frames == "polars":
        return library.read_parquet(io.BytesIO(payload))
    return library.read_csv(
        io.BytesIO(payload),
        dtype=columns,
        keep_default_na=False,
        na_values={name: [""] for name in columns if name != "message"},
        float_precision="round_trip",
    )


class _Host:
    """The workbench, at the other end of a socket."""

    def __init__(self) -> None:
        self._connection = Connection(os.dup(0))
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self._contract = runpy.run_path(str(_PACKAGE / "aiops" / "contract.py"))
        self.frames = FRAMES[0]

    def ask(self, what: str, **details: Any) -> Any:
        self._connection.send_bytes(json.dumps({"ask": what, **details}).encode())
        return json.loads(self._connection.recv_bytes())

    def training(self) -> Any:
        told = self.ask("training")
        return self._contract["Dataset"](
            name=told["name"],
            recordings=[self.window("Window", each) for each in told["recordings"]],
            cases=[self.window("Case", each) for each in told["cases"]],
        )

    def window(self, kind: str, fields: dict[str, Any]) -> Any:
        handle = fields.pop("handle")

        def read(table: str, start_s: float, end_s: float) -> Any:
            asked = {"table": table, "start_s": float(start_s), "end_s": float(end_s), "frames": self.frames}
            if refusal := self.ask("table", handle=handle, **asked):
                raise ValueError(refusal)
            return decode(self._connection.recv_bytes(), self.frames, self._contract["COLUMNS"][table])

        fields["faults"] = [self._contract["Fault"](**fault) for fault in fields["faults"]]
        frozen = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        return self._contract[kind](read=read, **frozen)


def _algorithms(folder: str) -> dict[str, type]:
    sys.path.insert(0, folder)
    found: dict[str, type] = {}
    for attribute, value in vars(importlib.import_module(Path(ENTRY_FILE).stem)).items():
        complete = isinstance(value, type) and hasattr(value, "task") and hasattr(value, "detect")
        if complete and not attribute.startswith("_") and value not in found.values():
            found[attribute] = value
    return found


def description(attribute: str, algorithm: Any) -> dict[str, Any]:
    summary = (algorithm.__doc__ or "").strip().partition("\n")[0]
    name = getattr(algorithm, "name", None)
    return {
        "attribute": attribute,
        "name": name and str(name),
        "task": str(algorithm.task),
        "summary": summary,
    }


def _serve(host: _Host) -> None:
    job = host.ask("job")
    if job["attribute"] is None:
        host.ask("done", found=[description(*each) for each in _algorithms(job["folder"]).items()])
        return
    if job["folder"]:
        sys.path.insert(0, job["folder"])
    algorithm = getattr(importlib.import_module(job["module"]), job["attribute"])()
    host.frames = frames_of(algorithm)
    cases = (host.window("Case", fields) for fields in iter(lambda: host.ask("case"), None))
    play(algorithm, host.training(), cases, lambda reply: host.ask("answer", **reply))
    host.ask("done")


def _main() -> None:
    host = _Host()
    try:
        _serve(host)
    except (Exception, SystemExit) as error:
        host.ask("failed", error=explain(error))
    os._exit(0)  # without waiting for threads that the algorithm has left


if __name__ == "__main__":
    _main()
