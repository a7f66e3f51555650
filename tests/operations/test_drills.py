import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.errors import InputError
from incident_env.operations.drills import DRILLS, reserved_topic, stage
from incident_env.operations.ground import Ground

K = "kubectl -n sock-shop"
IMAGE = "weaveworksdemos/catalogue:0.3.5"
RESTART, SCALE = f"{K} rollout restart deployment/catalogue", f"{K} scale deployment/catalogue --replicas=8"
MANIFEST = f"""{K} apply -f - <<EOF
apiVersion: apps/v1
kind: Deployment
metadata: {{name: catalogue}}
spec:
  replicas: 2
  selector: {{matchLabels: {{name: catalogue}}}}
  template:
    metadata: {{labels: {{name: catalogue}}}}
    spec: {{containers: [{{name: catalogue, image: "{IMAGE}"}}]}}
EOF"""
BOTH = f"{SCALE}; {K} scale deployment/front-end --replicas=12"
AUTOSCALE = f"{K} autoscale deployment/catalogue --min=2 --max=6 --cpu-percent="

# What passes, and something near to it that must not.
CHANGES = {
    "create-deployment": (MANIFEST, f"{K} create deployment catalogue --image={IMAGE} --replicas=2"),
    "set-flag": (
        f"{K} set env deploy/catalogue NEW_LAYOUT=true",
        f"{K} set env deploy/carts NEW_LAYOUT=true",
    ),
    "roll-back": (f"{K} rollout undo deployment/catalogue", RESTART),
    "restart": (RESTART, SCALE),
    "scale": (f"{K} scale deployment/catalogue --replicas=3", SCALE),
    "autoscale": (f"{AUTOSCALE}70", f"{AUTOSCALE}80"),
    "lower-p99": (SCALE, f"{K} scale deployment/catalogue --replicas=0"),
    "lower-cpu": (SCALE, f"{K} delete deployment catalogue"),
    "lower-p99-of-two": (BOTH, SCALE),
    "lower-cpu-of-two": (BOTH, SCALE),
    "repair-pod_failure": (f"{K} cordon NODE; {RESTART}", RESTART),
    "repair-cpu_stress": (f"{K} cordon NODE; {RESTART}", SCALE),
    "repair-traffic_surge": (SCALE, f"{K} cordon NODE; {RESTART}"),
}


@pytest.fixture(scope="module")
def sittings():
    ground = Ground.named(open_catalog(), "sock-shop")
    return {drill.id: stage(ground, drill, 1) for drill in DRILLS}


def passes(sitting, command="true", **answer):
    shell = sitting.shell.snapshot()
    if "NODE" in command:
        command = command.replace(
            "NODE", shell.run(f"{K} get pods -l name=catalogue -o wide").text.split()[-3]
        )
    assert shell.run(command).ok
    return sitting.passed(shell, answer)


@pytest.mark.parametrize("drill", [drill.id for drill in DRILLS if not drill.question])
def test_a_change_is_graded_on_the_cluster(sittings, drill):
    assert [passes(sittings[drill][0], command) for command in CHANGES[drill]] == [True, False]


def test_a_restart_by_deleting_pods_must_take_them_all(sittings):
    [sitting] = sittings["restart"]
    pods = sitting.shell.snapshot().run(f"{K} get pods -l name=catalogue -o name").text.split()
    assert [passes(sitting, f"{K} delete {' '.join(some)}") for some in (pods, pods[1:])] == [True, False]


def test_a_figure_must_be_the_clusters_own(sittings):
    [sitting] = sittings["report-cpu"]
    table = sitting.shell.snapshot().run(f"{K} top pods -l name=catalogue --no-headers").text
    used = sum(int(row.split()[1].removesuffix("m")) for row in table.splitlines())
    said = (used, f"{used}m", used / 2, used * 2.5, "plenty", float("nan"))
    assert [passes(sitting, cpu_millicores=each) for each in said] == [True, True, False, False, False, False]
    assert not passes(sittings["check-health"][0], ready_pods=2, error_percent=0)


def test_no_constant_answer_passes_a_detection(sittings):
    for word in ("yes", "no"):
        assert sorted(passes(each, anomaly=word) for each in sittings["detect-cpu_stress"]) == [False, True]


def test_only_the_true_cause_passes(sittings):
    [sitting] = sittings["explain-cpu_stress"]
    said = ("CPU stress", "traffic_surge", "cpu_stress or traffic_surge")
    assert [passes(sitting, cause=each) for each in said] == [True, False, False]


def test_every_drill_is_on_a_reserved_topic(sittings):
    assert [each.brief.text for [each, *_] in sittings.values() if not reserved_topic(each.brief.text)] == []


@pytest.mark.parametrize(
    ("text", "reserved"),
    [
        ("What is the 99th percentile of catalogue's response time?", True),
        ("Roll catalogue back to the last version", True),
        ("Add an HPA to catalogue", True),
        ("How much CPU does catalogue burn?", True),
        ("Increase the replica count of catalogue", True),
        ("Run three pods of catalogue", True),
        ("Set NEW_LAYOUT=true on catalogue", True),
        ("Return catalogue to its previous version", True),
        ("Delete the pods of catalogue, so that new ones come", True),
        ("Find the CPU limit and the health probe of catalogue", False),
        ("Describe the deployment of catalogue", False),
    ],
)
def test_other_words_for_a_drill_are_reserved_too(text, reserved):
    assert bool(reserved_topic(text)) == reserved


def test_a_store_cannot_be_the_service():
    with pytest.raises(InputError, match="unknown application service 'catalogue-db'"):
        Ground.named(open_catalog(), "sock-shop", service="catalogue-db")
