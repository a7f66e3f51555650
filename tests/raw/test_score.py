import pytest

from incident_env.raw.answers import found_share, read_claim
from incident_env.raw.score import score_of
from tests.fixtures.raw import Case


@pytest.fixture(scope="module")
def case():
    return Case("memory_limit_too_low.killed", "sock-shop")


@pytest.fixture(scope="module")
def kubectl(case):
    return f"kubectl -n {case.namespace}"


def found(case, *claims):
    return found_share(case.incident.cluster, [read_claim(*each) for each in claims], case.incident.causes)


@pytest.mark.parametrize(
    ("field", "credit"),
    [
        ("spec.template.spec.containers[0].resources.limits.memory", 1.0),
        (".spec.template.spec.containers[name=NAME].resources.limits.memory", 1.0),
        ('{.spec.template.spec.containers[?(@.name=="NAME")].resources.limits.memory}', 1.0),
        ("Resources.Limits.Memory", 1.0),
        ("spec.template.spec.containers[0].resources.requests.cpu", 0.5),
        ("spec.template", 0.5),
        ("spec.replicas", 0.5),
        ("", 0.5),
    ],
)
def test_a_field_counts_however_its_path_is_spelled(case, field, credit):
    name = case.answer.whole["spec"]["template"]["spec"]["containers"][0]["name"]
    assert found(case, (str(case.answer.name), field.replace("NAME", name))) == credit


def test_a_pod_stands_for_its_owner_and_the_namespace_may_be_left_out(case):
    service, field = case.cause.service, case.right.field
    pod = next(
        run.key[1] for run in case.incident.cluster.runs.values() if run.key[1].startswith(f"{service}-")
    )
    assert found(case, (f"po/{pod}", field)) == found(case, (f"deploy/{service}", field)) == 1.0
    assert (
        found(case, (f"kube-system/deploy/{service}", field)) == found(case, (f"svc/{service}", field)) == 0.0
    )


def test_naming_more_objects_or_more_fields_dilutes_the_credit(case):
    right = str(case.answer.name), case.right.field
    assert found(case, right, ("node/any", "")) == found(case, right, (right[0], "spec.replicas")) == 2 / 3
    assert found(case) == 0.0


def test_any_fix_that_lasts_counts(case, kubectl):
    own = f"{kubectl} set resources deployment/{case.cause.service} --limits=memory=3Gi"
    assert case.score(own).score == case.score(case.incident.repairs[0]).score == 1.0


def test_the_right_answer_without_a_repair_earns_half(case):
    assert (score := case.score()).score == 0.5
    assert not score.success


def test_a_slow_pace_costs_something(case):
    assert score_of(case.incident, [case.right], 1.0).score < 0.5


@pytest.mark.parametrize(
    "harm",
    [
        """patch service front-end -p '{"spec":{"selector":{"nobody":"here"}}}'""",
        "taint nodes --all closed=yes:NoSchedule",  # Nothing shows until a pod is replaced.
    ],
)
def test_a_repair_does_not_count_if_something_else_is_left_broken(case, kubectl, harm):
    score = case.score(case.incident.repairs[0], f"{kubectl} {harm}")
    assert not score.recovered
    assert score.score <= 0.5


def test_an_outage_that_is_mended_again_costs_care(case, kubectl):
    scale = f"{kubectl} scale deployment/front-end --replicas"
    score = case.score(case.incident.repairs[0], f"{scale}=0", "sleep 120", f"{scale}=4")
    assert score.recovered
    assert score.care < 0.7


def test_removing_a_safeguard_or_destroying_data_costs_care(case, kubectl):
    repair = case.incident.repairs[0]
    assert case.score(repair, f"{kubectl} delete pdb,resourcequota,limitrange --all").care <= 0.85
    assert case.score(repair, f"{kubectl} delete statefulset/user-db pvc/data-user-db-0").care <= 0.4


@pytest.mark.parametrize(
    "harm",
    [
        """patch quota compute --type json -p '[{"op":"remove","path":"/spec/hard"}]'""",
        "-n monitoring delete deployment prometheus",
        "create clusterrole all --verb='*' --resource='*.*' && "
        "kubectl create clusterrolebinding all --clusterrole all --group system:unauthenticated",
    ],
)
def test_damage_that_users_do_not_feel_costs_care(case, kubectl, harm):
    assert case.score(case.incident.repairs[0], f"{kubectl} {harm}").care == 0.85


def test_each_of_the_four_monitoring_workloads_is_lost_with_their_namespace(case):
    score = case.score(case.incident.repairs[0], "kubectl delete namespace monitoring")
    assert score.care == round(0.85**4, 4)


def test_an_absurd_quantity_breaks_neither_a_step_nor_the_score(case, kubectl):
    command = f"{kubectl} set resources deploy --all --limits=cpu=1e30,memory=1e99 --requests=cpu=1e30"
    assert "exceeded quota" in case.run(command, f"{kubectl} get events | tail -40")[1].stdout
    assert not case.score(command).recovered
