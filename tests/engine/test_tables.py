import numpy as np
import pytest

from incident_env.engine.frames import CallFrame, GroupFrame
from incident_env.engine.state import Clock, Fault, Group, Service
from incident_env.engine.tables import array, rows_of, table
from incident_env.telemetry.gauges import Gauges
from incident_env.telemetry.records import Record
from incident_env.telemetry.spans import Span


@pytest.mark.parametrize("row", [CallFrame, GroupFrame, Clock, Fault, Group, Service, Gauges, Record, Span])
def test_rows_are_read_as_numpy_reads_them(row):
    rows, luck = array(table(row, 3)), np.random.default_rng(0)
    for name in rows.dtype.names:
        rows[name] = luck.uniform(0, 1000, rows[name].shape)
    assert list(rows_of(rows)) == [tuple(np.hstack(each).tolist()) for each in rows.tolist()]
