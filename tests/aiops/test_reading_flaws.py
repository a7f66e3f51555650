"""Real files have flaws. A reader is right in spite of one, or says what it skipped."""

import json
import warnings

import pytest
from pytest import approx

from incident_env.aiops import DatasetWarning, evaluate, open_dataset
from incident_env.errors import InputError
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


def messages(tmp_path, *lines):
    """Of a Nezha log that has these lines between two sound ones. @ stands for a time and a pod."""
    log = [line.replace("@", f"{START_S + 70},web-0") for line in ('@,"first"', *lines, '@,"last"')]
    files = {
        "metric/web-0_metric.csv": ["Time,CpuUsage(m)", f"{START_S},1", f"{START_S + 60},1"],
        "log/log.csv": ["TimeUnixNano,PodName,Log", *log],
    }
    return open_dataset(write(tmp_path / "day", files)).recordings[0].logs["message"].to_list()[1:-1]


@pytest.mark.parametrize(
    "torn",
    ['@,"paid"id,for,it"', '@,"paid":""x"', '@,"never clo', "@,one,too many", "17110", 'ail""}"', "\0\0"],
)
def test_a_torn_line_is_skipped_and_takes_no_other_with_it(tmp_path, torn):
    with pytest.warns(DatasetWarning, match=r"log\.csv:5: .* skipped, as are 1 more, the last at line 7"):
        assert messages(tmp_path, '@,"a', 'b"', torn, "@,plain", torn) == ["a\nb", "plain"]


def test_a_line_that_was_fetched_twice_is_read_once(tmp_path):
    with pytest.warns(DatasetWarning, match="2 lines are exact repeats of others"):
        assert messages(tmp_path, "@,paid", "@,sent", "@,paid", "@,sent") == ["paid", "sent"]


def test_odd_but_whole_rows_are_kept(tmp_path):
    lines = ['@,a 5" disk', '@,"x, ""y""', "", 'z"', "@,padded,,", ",,"]
    assert messages(tmp_path, *lines) == ['a 5" disk', 'x, "y"\n\nz', "padded"]


def test_a_file_of_mostly_torn_lines_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"log\.csv:3: .* nor are most others"):
        messages(tmp_path, *["@,a,b"] * 3)


def test_a_file_of_metrics_that_was_cut_short_loses_its_last_line(tmp_path):
    case = write_rcaeval(tmp_path / "re", "web_cpu")
    write(
        case,
        {
            "data.csv": [
                "time,web_cpu,web_mem",
                f"{START_S},25,1",
                f"{START_S + 40},25,1",
                f"{START_S + 80},2",
            ]
        },
    )
    with pytest.warns(DatasetWarning, match=r"data\.csv:4: this line is not a whole row"):
        assert open_dataset(case).recordings[0].metrics["cpu_cores"].to_list() == [0.25, 0.25]


class InOrder:
    task = "localisation"

    def detect(self, case):
        return case.services


@pytest.mark.parametrize(
    ("side", "times_s"), [("before", (-7200, -7140, 30, 90)), ("after", (-30, 30, 7200))]
)
def test_a_case_needs_samples_on_both_sides_of_its_onset(tmp_path, side, times_s):
    case = write_rcaeval(tmp_path / "re", "web_cpu")
    times_s = (*range(-7440, -7200, 60), *times_s)
    write(case, {"data.csv": ["time,web_cpu", *(f"{START_S + at // 60 * 60},1" for at in times_s)]})
    write(case, {"inject_time.txt": [str(START_S)]})
    gap = f"no sample lies {side} the onset, 2024-03-21 16:00:00 UTC"
    with pytest.raises(InputError, match=f"re has no case that can be diagnosed: {gap}"):
        evaluate(InOrder, tmp_path / "re", train_share=0)
    write_rcaeval(tmp_path / "re", "cart_cpu", START_S + 9000)
    with pytest.warns(DatasetWarning, match=f"1 of 2 cases are left out. In the first, {gap}"):
        assert evaluate(InOrder, tmp_path / "re", train_share=0).measures["avg@5"] == 1


def test_labels_that_miss_the_metrics_are_told(tmp_path):
    folder = microservo(tmp_path, CPU, [(0,), (1,), (2,), (3,)])
    fault = {"timestamp": START_S + 90, "service": "web", "failure_type": "cpu", "duration": 60}
    for other, warning in (
        ({"timestamp": 1e9}, "1 of its 2 faults are outside"),
        ({"service": "webb"}, "mean 'web'"),
    ):
        write(folder, {"groundtruth.json": [json.dumps([fault, fault | other])]})
        with pytest.warns(DatasetWarning, match=warning):
            open_dataset(folder)
