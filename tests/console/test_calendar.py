import pytest

from incident_env.aiops.plans import Schedule, load_plan
from incident_env.console import workbench
from incident_env.console.calendar.generation import MAX_DATASETS
from incident_env.console.calendar.plans import Calendar
from incident_env.errors import InputError

FAULT = {"target": "cartservice-0", "start": "10m", "duration": "5m", "behaviors": "cpu_stress"}
PLAN = {"topology": "online-boutique", "duration": "1h", "faults": [FAULT]}
TEXT = (
    "topology: sock-shop\nduration: 1h\nfaults:\n  - {target: carts, duration: 5m, behaviors: pod_failure}\n"
)


@pytest.fixture
def calendar(tmp_path):
    return Calendar(tmp_path / "datasets", None)


def test_a_campaign_is_laid_out_as_the_faults_that_it_draws(calendar, tmp_path):
    layout = calendar.named("scenario-2")
    injections = Schedule(load_plan("scenario-2")).injections
    assert [(bar["service"], bar["start_s"]) for bar in layout["bars"]] == [
        (each.target.service.name, each.start_s) for each in injections
    ]
    assert calendar.edited(layout["plan"]) == layout
    (tmp_path / "saved.yaml").write_text(layout["yaml"])
    assert len(load_plan(tmp_path / "saved.yaml").faults) == 12


def test_repeats_are_bars_of_one_fault_and_a_seed_keeps_its_bits(calendar):
    layout = calendar.edited(PLAN | {"seed": str(2**64 - 1), "faults": [FAULT | {"every": "20m"}]})
    assert [(bar["fault"], bar["start_s"]) for bar in layout["bars"]] == [(0, 600), (0, 1800), (0, 3000)]
    assert layout["plan"]["seed"] == str(2**64 - 1)


def test_a_file_is_read_as_people_save_it(calendar):
    for saved in (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")):
        assert calendar.uploaded(saved) == calendar.uploaded(TEXT.encode())
    with pytest.raises(InputError, match=r"^line 4: .*did you mean 'carts'"):
        calendar.uploaded(TEXT.replace("carts", "cartz").encode())


def test_work_and_disk_are_bounded(calendar, tmp_path):
    assert 3600 <= calendar.edited(PLAN | {"duration": "300d"})["longest_s"] < 3 * 86_400
    assert calendar.edited(PLAN | {"duration": "300d", "traffic": 100})["longest_s"] < 3 * 3600
    with pytest.raises(InputError, match="at most 2,000 faults"):
        calendar.edited(PLAN | {"campaigns": [{"count": 50_000, "behaviors": "cpu_stress"}]})
    for number in range(MAX_DATASETS):
        (tmp_path / "datasets" / str(number)).mkdir(parents=True)
    with pytest.raises(InputError, match="already holds"):
        calendar.generate(PLAN, "csv")


def test_bad_requests_are_refused_with_their_cause(console, tmp_path, monkeypatch):
    client = console()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text(TEXT)
    refused = [
        client.get("/console/plans/mine.yaml"),
        client.post("/console/plan", json=PLAN | {"duration": "5m"}),
        client.post("/console/plan", json=[]),
        client.post("/console/plan", content='{"topology": "\\ud800", "duration": NaN, "\\ud800": 1}'),
        client.post("/console/plan/file", content=b"\0\xff"),
        client.post("/console/plan/file", content=b"seed: !!bool x"),
        client.post("/console/plan/file", content=b"{kind: List, items: &i [{kind: List, items: *i}]}"),
        client.get("/console/dataset/metrics", params={"since_s": 0, "until_s": "nan"}),
        client.get("/console/dataset/metrics", params={"since_s": 0, "until_s": 1}),
    ]
    assert [each.status_code for each in refused] == [422] * len(refused)
    assert "the fault ends at 15m" in refused[1].json()["detail"]

    monkeypatch.setattr(workbench, "find_spec", lambda name: None)
    assert "[aiops]" in client.get("/console/about").json()["missing_extra"]
    assert "[aiops]" in client.get("/console/plans").json()["detail"]
    assert client.get("/console/episodes").json()["rows"]


@pytest.mark.integration
def test_one_dataset_is_made_at_a_time_and_a_stopped_one_leaves_nothing(calendar, tmp_path):
    assert calendar.generate(PLAN | {"name": "../up", "duration": "1d"}, "csv")["state"] == "simulating"
    with pytest.raises(InputError, match="is being generated"):
        calendar.generate(PLAN, "csv")
    status = calendar.stop(patience_s=300)
    assert status["state"] == "stopped"
    assert status["folder"].startswith(str(tmp_path / "datasets" / "up-"))
    assert list((tmp_path / "datasets").iterdir()) == []
