"""Puts log records into words in bulk.

A stencil is a wording with all filled in but what differs from line to line, so that Polars can do the rest.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from incident_env.catalog.conditions import Condition
from incident_env.telemetry.steps import STEPS
from incident_env.telemetry.wording import fixed_fields, templates_of, worded
from incident_env.world.names import version
from incident_env.world.scene import Scene

# Nearly all lines are of these. They name no peer, and have no figures but their blanks.
_COMMON = (Condition.REQUEST, Condition.REQUEST_SLOW, Condition.REQUEST_FAILED, Condition.CHRONIC, *STEPS)
_BLANKS = ("date", "time", "id", "ms")
_CUT = "\x00"  # Wordings are printable ASCII, so this stands for nothing else.
_KIND = ("service", "condition", "operation", "status", "revision")


class Stencils:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._wordings = np.zeros((len(scene.system.by_index), len(Condition)), np.int64)  # how many
        for component in scene.system.by_index:
            for condition, templates in templates_of(scene, component).items():
                self._wordings[component.index, condition] = len(templates)

    def spoken(self, records: NDArray[Any]) -> NDArray[np.bool_]:
        """Which records their software has words for."""
        spoken: NDArray[np.bool_] = self._wordings[records["service"], records["condition"]] > 0
        return spoken

    def messages(self, records: NDArray[Any]) -> pl.Series:
        """Of records that are all spoken."""
        common = np.isin(records["condition"], _COMMON)
        places, rare = [np.flatnonzero(common)], []
        for service in np.unique(records["service"][~common]).tolist():
            places.append(np.flatnonzero(~common & (records["service"] == service)))
            component = self._scene.system.by_index[service]
            rare += [line for _, line in worded(self._scene, component, records.take(places[-1]).tolist())]
        lines = pl.concat([self._in_bulk(records.take(places[0])), pl.Series(rare, dtype=pl.String)])
        return lines.gather(np.argsort(np.concatenate(places)))

    def _in_bulk(self, records: NDArray[Any]) -> pl.Series:
        if not len(records):
            return pl.Series(dtype=pl.String)
        wording = records["id"] % self._wordings[records["service"], records["condition"]]
        fields = [*(records[name] for name in _KIND), wording]
        sizes = [field.max() + 1 for field in fields]
        kinds, kind = np.unique(np.ravel_multi_index(fields, sizes), return_inverse=True)
        stencils = [self._stencil(*each) for each in np.transpose(np.unravel_index(kinds, sizes)).tolist()]
        fillings, rows, columns = self._fillings(records), np.arange(len(records)), []
        for place in range(max(map(len, stencils))):
            pieces = [each[place] if place < len(each) else "" for each in stencils]
            if place % 2:  # The last filling is empty.
                starts = [(*_BLANKS, "").index(name) * len(records) for name in pieces]
                columns.append(fillings.gather(np.minimum(np.array(starts)[kind] + rows, len(fillings) - 1)))
            else:
                columns.append(pl.Series(pieces).gather(kind))
        return pl.select(pl.concat_str(columns)).to_series()

    def _stencil(
        self, service: int, condition: int, operation: int, status: int, revision: int, wording: int
    ) -> list[str]:
        """Texts and the names of blanks, by turns."""
        scene, component = self._scene, self._scene.system.by_index[service]
        fields = fixed_fields(scene, component) | dict.fromkeys(("used", "limit", "pct", "seconds"), 0)
        fields |= {"operation": scene.system.endpoints[operation].name, "status": status}
        fields |= {name: f"{_CUT}{name}{_CUT}" for name in _BLANKS}
        fields["version"] = version(scene, component, revision)
        return (templates_of(scene, component)[condition][wording] % fields).split(_CUT)

    def _fillings(self, records: NDArray[Any]) -> pl.Series:
        """Each blank for every record. A process stamps its lines by its own clock."""
        own = in_iso_8601(unix_ms(self._scene, records["at_s"] + records["clock_offset_s"]))
        figures = (pl.Series(records[name]).cast(pl.String) for name in ("id", "ms"))
        return pl.concat(
            [own.str.slice(0, 10), own.str.slice(11, 12), *figures, pl.Series([""])], rechunk=True
        )


def unix_ms(scene: Scene, at_s: NDArray[Any]) -> NDArray[np.int64]:
    at_ms: NDArray[np.int64] = ((scene.start_unix_s + at_s) * 1000).astype(np.int64)
    return at_ms


def in_iso_8601(at_ms: NDArray[np.int64]) -> pl.Series:
    return pl.Series(at_ms).cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")
