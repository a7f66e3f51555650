import copy
from random import Random

import pytest

from incident_env.kube.api import kinds, shapes
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.defaults import defaulted
from incident_env.kube.api.documents import read_document
from incident_env.kube.api.objects import with_metadata, with_spec
from incident_env.kube.api.patches import patched
from incident_env.kube.api.quantities import amount
from incident_env.kube.api.status import ApiError
from tests.kube.api.writes import SAMPLES, mutated, sample, taken_in, with_variables

TYPES = {"string": str, "bytes": str, "Quantity": str, "Time": str, "MicroTime": str, "bool": bool}
TYPES |= {"int32": int, "int64": int}
CART = sample(kinds.DEPLOYMENT)


def refusal(kind, written, old=None):
    with pytest.raises(ApiError) as caught:
        taken_in(kind, written, old)
    return caught.value


def assert_well_formed(part, type_name):
    member = shapes.Field(type_name).member
    if member != type_name:
        assert type(part) is (list if type_name.startswith(shapes.LIST) else dict)
        for each in part if isinstance(part, list) else part.values():
            assert_well_formed(each, member)
    elif fields := shapes.fields_of(type_name):
        assert {name for name, field in fields.items() if field.required} <= part.keys()
        for name, value in part.items():
            assert_well_formed(value, fields[name].type)
    elif type_name != "any":
        assert type(part) in ((int, str) if type_name == "IntOrString" else (TYPES[type_name],))
        assert type_name != "Quantity" or amount(part) == amount(part.strip())


def fuzz(seed, rounds):
    random, accepted = Random(seed), 0
    for kind, whole in SAMPLES:
        stored = taken_in(kind, whole)
        for index in range(rounds):
            old = stored if index % 2 else None
            written = mutated(kind, old or whole, random, changes=random.choice([1, 1, 2, 5]))
            before = copy.deepcopy(written)
            try:
                result = taken_in(kind, written, old)
            except ApiError:
                continue
            finally:
                assert written == before
            assert_well_formed(result, kind.name)
            assert defaulted(kind, decoded(kind, result), old) == result
            accepted += 1
    return accepted / (rounds * len(SAMPLES))


def test_any_write_is_refused_or_has_every_required_field_and_declared_type():
    assert 0.15 < fuzz("quick", 20) < 0.6


@pytest.mark.integration
def test_the_same_holds_for_many_more_writes():
    assert 0.15 < fuzz("long", 600) < 0.6


def test_there_is_a_sample_of_every_kind_that_can_be_written():
    assert {kind for kind, _ in SAMPLES} == {kind for kind in kinds.KINDS if not kind.read_only}


def test_a_pod_gets_defaults_that_a_template_does_not():
    spec = {"containers": [{"name": "a", "image": "a", "resources": {"limits": {"cpu": 0.5}}}]}
    pod = taken_in(kinds.POD, {"metadata": {"name": "a"}, "spec": spec})["spec"]
    template = taken_in(
        kinds.DEPLOYMENT, with_spec(CART, template=CART["spec"]["template"] | {"spec": spec})
    )["spec"]["template"]["spec"]
    assert pod["containers"][0]["resources"]["requests"] == {"cpu": "500m"}
    assert pod["enableServiceLinks"] is True
    assert "requests" not in template["containers"][0]["resources"]
    assert "enableServiceLinks" not in template


def test_only_zeros_that_mean_something_are_kept():
    whole = decoded(
        kinds.DEPLOYMENT,
        with_spec(CART, replicas=0, paused=False, minReadySeconds=0) | {"status": {"replicas": 1}},
    )
    assert whole["spec"].keys() == {"replicas", "selector", "strategy", "template"}
    assert "status" not in whole


def test_an_update_shares_what_it_leaves_alone():
    old = taken_in(kinds.DEPLOYMENT, CART)
    for patch, how in (
        ({"spec": {"replicas": 5}}, "strategic"),
        ([{"op": "add", "path": "/spec/replicas", "value": 5}], "json"),
    ):
        new = taken_in(kinds.DEPLOYMENT, patched(kinds.DEPLOYMENT, old, patch, how), old)
        assert new["spec"]["replicas"] == 5
        assert new["spec"]["template"] is old["spec"]["template"]


def test_a_changed_selector_is_held_against_an_unchanged_template():
    old = taken_in(kinds.DEPLOYMENT, CART)
    error = refusal(kinds.DEPLOYMENT, with_spec(old, selector={"matchLabels": {"app": "other"}}), old)
    assert [cause["field"] for cause in error.details["causes"]] == [
        "spec.template.metadata.labels",
        "spec.selector",
    ]
    assert error.message.startswith(
        'Deployment.apps "cart" is invalid: [spec.template.metadata.labels: Invalid'
    )


def test_unknown_fields_are_refused_or_named_in_warnings():
    written, warnings = patched(kinds.DEPLOYMENT, CART, with_variables({"imag": "a"}), "strategic"), []
    unknown = 'unknown field "spec.template.spec.containers[0].imag"'
    assert refusal(kinds.DEPLOYMENT, written).message.endswith(f"strict decoding error: {unknown}")
    assert decoded(kinds.DEPLOYMENT, written, warnings=warnings) == decoded(kinds.DEPLOYMENT, CART)
    assert warnings == [unknown]


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (None, "BadRequest"),
        ([CART], "BadRequest"),
        (CART | {"kind": "Service"}, "BadRequest"),
        (CART | {"kind": {}}, "BadRequest"),
        (CART | {"apiVersion": "apps/v1beta1"}, "BadRequest"),
        (with_spec(CART, replicas=2**70), "BadRequest"),
        (with_spec(CART, replicas=float("nan")), "BadRequest"),
        (with_metadata(CART, annotations={"a": "\ud800"}), "BadRequest"),
        (with_metadata(CART, annotations={"a": "x" * 10**6}), "RequestEntityTooLarge"),
        (with_metadata(CART, finalizers=[""] * 6000), "RequestEntityTooLarge"),
        ({}, "Invalid"),
    ],
)
def test_what_is_no_deployment_is_refused(written, reason):
    assert refusal(kinds.DEPLOYMENT, written).reason == reason


def test_a_secret_has_only_data():
    secret = taken_in(
        kinds.SECRET, {"metadata": {"name": "a"}, "data": {"a": "YQ=="}, "stringData": {"a": "b"}}
    )
    assert secret["data"] == {"a": "Yg=="}
    assert "stringData" not in secret


def test_fields_can_be_looked_up_by_path():
    assert (
        shapes.field_at(kinds.DEPLOYMENT, "spec.template.spec.containers.ports").merge_key == "containerPort"
    )
    assert shapes.has_field(kinds.POD, "status.containerStatuses.restartCount")
    assert not shapes.has_field(kinds.POD, "spec.replicas.more")
    assert not shapes.has_field(kinds.POD_METRICS, "")


def test_a_refusal_has_at_most_a_hundred_causes():
    error = refusal(kinds.DEPLOYMENT, with_metadata(CART, finalizers=["not valid"] * 1000))
    assert len(error.details["causes"]) == 100


def test_yaml_numbers_are_read_as_kubectl_reads_them():
    assert read_document("at: 12:30\nmode: 0644") == {"at": "12:30", "mode": 420}
