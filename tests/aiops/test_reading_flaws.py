"""Real files have flaws. A reader is right in spite of one, or says what it skipped."""

import json
import warnings

import pytest
from pytest import approx

from incident_env.aiops import DatasetWarning, open_dataset
from tests.fixtures.workbench import START_S, write_rcaeval

pytestmark = [
    pytest.mark.usefixtures("workbench"),
    pytest.mark.filterwarnings("error::incident_env.aiops.DatasetWarning"),
]

CALLS = "istio", "web-0.source.web.cart", "istio_requests_total.http.200"
CPU = "container", "node.web-0", "container_cpu_usage_seconds_total"
MEMORY = "container", "node.web-0", "container_memory_working_set_bytes"


def write(folder, files):
    for name, lines in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text("\n".join(lines))
    return folder


def microservo(folder, series, rounds):
    """`rounds` has the values that share a time, for each minute."""
    kind, cmdb_id, name = series
    rows = [f"{START_S + 60 * at},{cmdb_id},{name},{each}" for at, now in enumerate(rounds) for each in now]
    files = {f"metric/{kind}/kpi.csv": ["timestamp,cmdb_id,kpi_name,value", *rows]}
    return write(folder / "data", files | {"groundtruth.json": [json.dumps([])]})


@pytest.mark.parametrize(
    ("rounds", "rates"),
    [
        pytest.param([(9000, 5), (5, 9060), (9120, 65)], [1, 2], id="any order"),
        pytest.param([(10, 40), (130, 100), (160, 250)], [3, 3], id="they cross"),
        pytest.param([(0, 60), (120, 120), (180, 240)], [3, 3], id="they meet"),
        pytest.param([(9000, 500), (60, 560), (120, 620)], [2, 2], id="one begins again"),
        pytest.param([(9000, 5), (65,), (9000, 125)], [1, 1], id="one is missing once"),
        pytest.param([(9000, 5), (9060, 5, 9060, 5), (9120, 5, 9120, 5)], [1, 1], id="exported twice"),
        pytest.param([(0, 0), (60, 60), (120, 120)], [1, 1], id="no twins, exported twice"),
    ],
)
def test_twin_counters_are_added_up(tmp_path, rounds, rates):
    (recording,) = open_dataset(microservo(tmp_path, CALLS, rounds)).recordings
    assert recording.calls["request_rate"].to_list() == approx(rates)


@pytest.mark.parametrize(
    ("series", "column", "values"), [(CPU, "cpu_cores", [1.5, 1.5]), (MEMORY, "memory_bytes", [990, 1080])]
)
def test_a_pod_is_not_added_to_its_own_containers(tmp_path, series, column, values):
    folder = microservo(tmp_path, series, [(900, 600, 300), (330, 990, 660), (720, 1080, 360)])
    for _ in ("converted", "from the cache"):
        with pytest.warns(DatasetWarning, match=r"kpi\.csv: a pod has several values at one time"):
            assert open_dataset(folder).recordings[0].metrics[column].to_list() == approx(values)


def test_twin_rows_and_columns_of_a_wide_file_are_told(tmp_path):
    case = write_rcaeval(tmp_path / "re", "web_cpu")
    rows = [f"{START_S + at},{cpu},7" for at, cpu in ((0, 10), (0, 10), (40, 99), (40, 20))]
    write(case, {"data.csv": ["time,web_cpu,web_cpu", *rows]})
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert open_dataset(case).recordings[0].metrics["cpu_cores"].to_list() == [0.1, 0.2]
    assert [str(each.message).rpartition("data.csv")[2] for each in caught] == [
        ":1: several columns are named web_cpu, and only the first is read",
        ": 1 of its samples are skipped: a later one has the same time and name",
    ]
