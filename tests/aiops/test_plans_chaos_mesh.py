import json
import re
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import PlanWarning, Schedule, load_plan
from incident_env.catalog.vocabulary import Lever
from incident_env.errors import InputError

CART = {"mode": "all", "selector": {"labelSelectors": {"app": "cartservice"}}}
DELAY = CART | {"action": "delay", "delay": {"latency": "90ms"}, "duration": "1m30s"}
FAILURE = CART | {"action": "pod-failure", "duration": "1m"}


def manifest(kind, **spec):
    return {"apiVersion": "chaos-mesh.org/v1alpha1", "kind": kind, "metadata": {"name": "x"}, "spec": spec}


def scheduled(schedule, **more):
    return manifest("Schedule", schedule=schedule, type="PodChaos", podChaos=FAILURE, **more)


def times(plan):
    return [(fault.start, fault.duration) for fault in plan.faults]


@pytest.fixture
def read(tmp_path):
    def load(*manifests, **options):
        (tmp_path / "chaos.yaml").write_text(yaml.safe_dump_all(manifests))
        return load_plan(tmp_path / "chaos.yaml", **options)

    return load


@pytest.mark.filterwarnings("ignore::incident_env.aiops.plans.PlanWarning")
def test_each_of_chaos_meshs_own_examples_runs(outside_data, tmp_path):
    found = {}
    for path in sorted((outside_data / "chaos-mesh").glob("*.yaml")):
        plan = load_plan(path, topology="sock-shop", target="catalogue")
        generate_dataset(plan, tmp_path / path.stem)
        truth = json.loads((tmp_path / path.stem / "groundtruth/groundtruth.json").read_text())
        assert set(truth["service"]) == {"catalogue"}
        found[path.stem] = truth["failure_type"][0], truth["duration"][0]
    assert found.pop("schedule-podchaos")[0] == "pod_failure"
    assert found == {
        "burn-cpu": ("cpu_stress", 30),
        "network-delay-example": ("network_delay", 10),
        "network-loss-example": ("network_loss", 10),
        "pod-failure-example": ("pod_failure", 30),
    }


def test_an_experiment_has_ten_healthy_minutes_on_either_side(read):
    plan = read(manifest("NetworkChaos", **DELAY))
    (injection,) = Schedule(plan).injections
    assert (injection.target.name, times(plan), plan.duration) == ("cartservice", [(600, 90)], 1320)
    assert injection.effect.levers[Lever.NETWORK_DELAY] == 0.09


@pytest.mark.parametrize(
    ("kind", "spec", "behaviors"),
    [
        ("NetworkChaos", {"action": "loss", "loss": {"loss": "25"}}, {"network_loss": {"loss": "25"}}),
        ("NetworkChaos", {"action": "corrupt", "corrupt": {"corrupt": "5"}}, {"network_loss": {"loss": "5"}}),
        (
            "StressChaos",
            {"stressors": {"cpu": {"load": 50}, "memory": {"size": "32MB"}}},
            {"cpu_stress": {"load": 50}, "memory_stress": {"size": "32MB"}},
        ),
        ("PodChaos", {"action": "container-kill"}, {"pod_failure": {}}),
        ("TimeChaos", {"timeOffset": "-10m100ns"}, {"clock_skew": {"clock_offset": "10m100ns"}}),
        ("NetworkChaos", {"action": "partition"}, {"network_partition": {}}),
        (
            "NetworkChaos",
            {
                "action": "partition",
                "target": {"mode": "all", "selector": {"labelSelectors": {"app": "frontend"}}},
            },
            {"network_partition": {"peers": "frontend"}},
        ),
        ("DNSChaos", {"action": "error", "patterns": ["redis-*"]}, {"dns_failure": {"peers": "redis-cart"}}),
        ("DNSChaos", {"action": "random"}, {"dns_failure": {"wrong_address": 1}}),
        ("HTTPChaos", {"target": "Request", "port": 80, "path": "*", "abort": True}, {"http_abort": {}}),
        ("HTTPChaos", {"target": "Request", "delay": "2s"}, {"http_delay": {"latency": "2s"}}),
        ("HTTPChaos", {"target": "Response", "patch": {"body": {"type": "JSON"}}}, {"corrupt_answer": {}}),
        ("HTTPChaos", {"target": "Response", "replace": {"code": 503}}, {"request_error": {}}),
        (
            "IOChaos",
            {"action": "latency", "delay": "10ms", "percent": 10, "volumePath": "/data"},
            {"io_delay": {"latency": "10ms", "percent": 10}},
        ),
        ("IOChaos", {"action": "fault", "errno": 5, "percent": 50}, {"request_error": {"percent": 50}}),
        ("IOChaos", {"action": "mistake"}, {"corrupt_answer": {"percent": 100}}),
        ("JVMChaos", {"action": "return", "returnValue": "null"}, {"early_return": {}}),
    ],
)
def test_each_kind_becomes_behaviours(read, kind, spec, behaviors):
    assert [fault.behaviors for fault in read(manifest(kind, **CART | spec)).faults] == [behaviors]


@pytest.mark.parametrize("kind", ["AWSChaos", "BlockChaos", "KernelChaos"])
def test_a_kind_that_is_not_modelled_is_refused_by_name_wherever_it_is(read, kind):
    step = {"name": "step", "templateType": kind}
    for wrapped in (
        manifest(kind, **CART),
        manifest("Schedule", schedule="@hourly", type=kind),
        manifest("Workflow", entry="step", templates=[step]),
    ):
        with pytest.raises(InputError, match=rf"chaos\.yaml:\d+: the kind '{kind}' cannot be simulated"):
            read(manifest("PodChaos", **FAILURE), wrapped)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (manifest("NetworkChaos", **DELAY | {"action": "bandwidth"}), "the action 'bandwidth' cannot"),
        (manifest("HTTPChaos", **CART, target="Request"), "HTTPChaos needs abort, delay"),
        (manifest("IOChaos", **CART, action="latency"), "lacks its delay"),
        (manifest("NetworkChaos", **DELAY | {"duration": "soon"}), "'soon' is not a length of time"),
        (manifest("NetworkChaos", **DELAY | {"mode": "fixed"}), "the mode fixed needs a value"),
        (manifest("NetworkChaos", **DELAY | {"selector": "cart"}), "selector should be lines of key: value"),
        (scheduled("often"), "neither cron's nor @every"),
        (
            manifest(
                "Workflow", entry="a", templates=[{"name": "a", "templateType": "Serial", "children": ["a"]}]
            ),
            "holds itself",
        ),
    ],
)
def test_a_wrong_manifest_is_refused(read, wrong, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        read(wrong)


def test_what_is_left_out_is_told(read):
    with pytest.warns(PlanWarning, match="jitter left out"):
        read(manifest("NetworkChaos", **DELAY | {"delay": {"latency": "1s", "jitter": "5ms"}}))
    with pytest.warns(PlanWarning, match="PodChaos: duraton left out"):
        read(manifest("PodChaos", **CART, action="pod-failure", duraton="1m"))
    with pytest.warns(PlanWarning, match="patterns name no service of online-boutique, so all are taken"):
        read(manifest("DNSChaos", **CART, action="error", patterns=["example.com"]))
    with pytest.warns(PlanWarning, match="selector: nodes left out"):
        read(manifest("PodChaos", **FAILURE | {"selector": {"nodes": ["a"]}}))
    with pytest.warns(PlanWarning, match="'Namespace' is not Chaos Mesh's"):
        read({"apiVersion": "v1", "kind": "Namespace"}, manifest("PodChaos", **FAILURE))


def test_a_label_is_placed_by_its_mapping_and_else_by_the_target(read):
    foreign = manifest("PodChaos", **FAILURE | {"selector": {"labelSelectors": {"component": "tikv"}}})

    def struck(**options):
        return [fault.target for fault in read(foreign, **options).faults]

    assert struck(target="AdService") == ["adservice"]
    assert struck(target="adservice", labels={"tikv": "frontend-3"}) == ["frontend-3"]
    assert struck(labels={"component=tikv": "carts"}, topology="sock-shop") == ["carts"]
    with pytest.raises(InputError, match="component=tikv matches nothing in online-boutique: give --target"):
        struck()


@pytest.mark.parametrize(
    ("mode", "value", "pods"),
    [("one", "", 1), ("fixed", "3", 3), ("fixed-percent", "50", 4), ("fixed-percent", "30", 3)],
)
def test_the_mode_says_how_many_pods(read, mode, value, pods):
    plan = read(manifest("PodChaos", **FAILURE | {"mode": mode, "value": value}), target="frontend")
    assert len({fault.target for fault in plan.faults if fault.target.startswith("frontend-")}) == pods


def test_named_pods_override_the_other_selectors(read):
    selector = CART["selector"] | {"pods": {"shop": ["adservice-1"]}}
    with pytest.warns(PlanWarning, match="selector with pods: labelselectors left out"):
        plan = read(manifest("PodChaos", **FAILURE | {"selector": selector}))
    assert [fault.target for fault in plan.faults] == ["adservice-1"]


def test_a_list_is_its_items(read):
    both = [manifest("PodChaos", **FAILURE), manifest("NetworkChaos", **DELAY)]
    assert read({"apiVersion": "v1", "kind": "List", "items": both}) == read(*both)


def test_a_schedule_skips_a_turn_while_the_last_goes_on_unless_it_may_overlap(read):
    assert times(read(scheduled("@every 40s"), duration="4m")) == [(100, 60), (180, 60)]
    allowed = read(scheduled("@every 40s", concurrencyPolicy="Allow"), duration="4m")
    assert times(allowed) == [(100, 60), (140, 60), (180, 60), (220, 20)]


def test_a_rare_schedule_is_not_waited_for(read):
    assert times(read(scheduled("5 * * * *"))) == [(600, 60), (4200, 60), (7800, 60)]
    monthly = read(scheduled("@monthly"))
    assert times(monthly) == [(600, 60)]
    assert monthly.start + timedelta(seconds=600) == datetime(2026, 2, 1, tzinfo=UTC)


def test_a_workflow_runs_its_templates_in_turn_or_together(read):
    endless = {key: value for key, value in DELAY.items() if key != "duration"}
    templates = [
        {"name": "all", "templateType": "Serial", "children": ["both", "rest", "fail"]},
        {"name": "both", "templateType": "Parallel", "children": ["fail", "slow"]},
        {"name": "rest", "templateType": "Suspend", "deadline": "30s"},
        {"name": "fail", "templateType": "PodChaos", "podChaos": FAILURE},
        {"name": "slow", "templateType": "NetworkChaos", "deadline": "2m", "networkChaos": endless},
    ]
    plan = read(manifest("Workflow", entry="all", templates=templates))
    assert times(plan) == [(600, 60), (600, 120), (750, 60)]
