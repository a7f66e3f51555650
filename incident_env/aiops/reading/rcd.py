"""One case of RCD's recordings: `<service>-<fault>/<number>/`, with a healthy file and a faulty one."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from incident_env.aiops.contract import Fault
from incident_env.aiops.reading import vocabulary, wide
from incident_env.aiops.reading.sampling import Part
from incident_env.aiops.reading.sheets import first_sheet
from incident_env.files import FileError


def recognises(folder: Path) -> bool:
    """Also a case that lacks a file, so that it is refused and not passed over."""
    return bool(first_sheet(folder, "anomalous") or (folder.name.isdigit() and first_sheet(folder, "normal")))


def files(folder: Path) -> list[Path]:
    if len(paths := first_sheet(folder, "normal") + first_sheet(folder, "anomalous")) < 2:
        raise FileError(folder, None, "this case is unfinished: it needs normal.csv and anomalous.csv")
    return paths


def metrics(folder: Path) -> Iterator[Part]:
    """The healthy samples may be from another day, so they are moved to just before the faulty ones."""
    (normal, _), (anomalous, clock) = map(wide.samples, files(folder))
    time_s = pl.col("time_s")
    moved = normal.with_columns(clock.nearest(time_s - time_s.max() + clock.origin_s - clock.step_s))
    return wide.parts(pl.concat([moved.unique("time_s", keep="last"), anomalous], how="diagonal"))


def logs(folder: Path) -> Iterator[pl.DataFrame]:
    return iter(())


def traces(folder: Path) -> Iterator[pl.DataFrame]:
    return iter(())


def faults(folder: Path, end_s: float) -> list[Fault]:
    service, _, kind = folder.parent.name.lower().replace("_", "-").rpartition("-")
    if not (service and kind):
        raise FileError(folder, None, "a case must be in a folder named <service>-<fault>/<number>")
    _, clock = wide.samples(files(folder)[1])
    return [Fault(clock.origin_s - clock.step_s, end_s, service, vocabulary.fault_type(kind))]
