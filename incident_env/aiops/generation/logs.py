"""The log lines of a stretch, as a table."""

import numpy as np
import polars as pl

from incident_env.aiops.generation.ids import in_hex, spread
from incident_env.aiops.generation.manifest import Options
from incident_env.aiops.generation.pods import Pods, Roster
from incident_env.aiops.generation.stencils import Stencils, in_iso_8601, unix_ms
from incident_env.engine.tables import table_of
from incident_env.telemetry.logs import records_in
from incident_env.telemetry.records import PodSlot


class Logs:
    def __init__(self, roster: Roster, options: Options) -> None:
        self._roster, self._share, self._stencils = roster, options.log_rate, Stencils(roster.scene)
        self._slots = table_of(PodSlot, roster.slots if options.logs else [])

    def table(self, pods: Pods) -> pl.DataFrame:
        """With MicroServo's columns, the number of each line's pod in `pod`, and its node in `node`."""
        roster = self._roster
        records = records_in(roster.scene, pods.stretch, self._slots, self._share)
        records = roster.monitor.noticed(records, roster.pod(records["service"], records["slot"]))
        records = records.compress(self._stencils.spoken(records))
        pod, at_ms = roster.pod(records["service"], records["slot"]), unix_ms(roster.scene, records["at_s"])
        row, (lives, places) = np.searchsorted(pods.ends_s[:-1], records["at_s"], "right"), pods.lives
        return pl.DataFrame(
            {
                "log_id": in_hex(spread(spread(pod << 32 | records["id"]) + records["at_s"].view(np.uint64))),
                "timestamp": (at_ms / 1000).round(3),
                "date": in_iso_8601(at_ms),
                "cmdb_id": roster.names.gather(pod),
                "message": self._stencils.messages(records),
                "pod": pod,
                "node": places["node"].gather(lives[row, pod]),
            }
        )
