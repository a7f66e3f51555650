"""A real API server and our functions give the same object, or the same refusal, for the same write."""

import json
import re
from random import Random

import pytest

from incident_env.kube.api import kinds
from incident_env.kube.api.decoding import decoded
from incident_env.kube.api.objects import name_of, with_metadata, with_spec
from incident_env.kube.api.patches import three_way
from incident_env.kube.api.quantities import canonical
from incident_env.kube.api.status import ApiError
from tests.integration import kube_shapes
from tests.integration.control_plane import control_plane, is_refusal
from tests.integration.kube_answers import API_FLAGS, STRICT, creation, patching, replacement
from tests.kube.api.writes import SAMPLES, mutated, sample, shuffling_patch, taken_in, written_patches

pytestmark = pytest.mark.integration

# A stored webhook would be called, so those are only ever tried.
STORED = [(kind, whole) for kind, whole in SAMPLES if "Webhook" not in kind.name]
MUTATIONS = 30  # of each sample, for creation and again for replacement

# Each known difference has patterns for the lines in which two answers differ. A line starts with the side
# that alone gave it, and the kind. Only mutated objects are excused.
KNOWN_DIFFERENCES = {
    "We check only the required fields of volume sources that the cluster cannot mount.": [
        r"^real .*\.(\w+Disk|awsElasticBlockStore|azureFile|cephfs|cinder|csi|fc|flexVolume|flocker)\b",
        r"^real .*\.(gitRepo|glusterfs|iscsi|portworxVolume|quobyte|rbd|scaleIO|storageos|vsphereVolume)\b",
    ],
    "Of several volume sources, we may blame another.": ["more than 1 volume type"],
    "We do not check devices, resizing, resource claims, a whole pod's size, Windows or user namespaces.": [
        r"^real .*(volumeDevices|resizePolicy|resourceClaims|\.claims|template\.spec\.resources)",
        r"^real .*(Pod spec\.resources|windowsOptions|procMount|hostUsers|recursiveReadOnly|windows pod)",
    ],
    "We refuse ephemeral containers without looking into them.": [r"^real .*ephemeralContainers\["],
    "We do not check the names that a controller will derive.": ["PVC name|will not able to create pod"],
    "We ask for a name in a claim template and in a LimitRange, and for data in a revision.": [
        r"^ours \w+ (\S+volumeClaimTemplates\S+|data): Required",
        r"^real StatefulSet \S+volumes\[\d\]\.(name|\S+claimName): Required",
        r"^ours LimitRange metadata.name: Required",
    ],
    "We check a volume's name whatever its source.": [r"^ours Pod spec.volumes\[\d\].name: Invalid"],
    "We refuse a claim's unknown data source, which the server drops.": [
        r"^ours PersistentVolumeClaim (spec.dataSource|spec: Forbidden: spec is immutable)",
    ],
    "The server stops at a Service's address families, and we report its other faults too.": [
        r"^ours Service .*\(after families\)$",
        "to release the secondary IP family",
    ],
    "The server allocates node ports before it checks them.": [r"^real Service \S+nodePort: Duplicate"],
    "The server confuses the name and the namespace that a webhook's Service lacks.": [
        r"clientConfig\.service\.name(space)?: Required",
    ],
    "We keep the whole of a ServiceAccount's reference to a Secret.": [r"^real ServiceAccount \.secrets"],
    "We take bytes only as base64, and not as a list of numbers.": [r"^both Secret \(None, 'BadRequest'\)"],
    "We do not read a DaemonSet's annotation as a number.": [r"^both DaemonSet \('BadRequest', None\)"],
    "We check nothing of an event but its metadata.": [r"^real Event (?!metadata|\.)"],
    "We check less of a few fields that have no effect here.": [
        r"^real .*(managedBy: Too long|externalID|allowedTopologies\S+ Duplicate)",
    ],
}
EXCUSED = re.compile("|".join(pattern for patterns in KNOWN_DIFFERENCES.values() for pattern in patterns))


@pytest.fixture(scope="module")
def client():
    with control_plane(controllers=False, scheduler=False, api_flags=API_FLAGS) as client:
        for kind, whole in STORED:
            assert not is_refusal(answer := client.create(kind, "default", whole)), answer
        yield client


def stored(client, kind, name):
    live = with_metadata(client.get(kind, "default", name), managedFields=None)
    return decoded(kind, live) | ({"status": live["status"]} if "status" in live else {})


def renamed(whole):
    return with_metadata(whole, name=f"{name_of(whole)}-new")


def differences(real, ours):
    if "refused" not in real and "refused" not in ours:
        return list(_changed_fields(real, ours, ""))
    causes = [{f"{field}: {message}" for field, message in each.get("causes", ())} for each in (real, ours)]
    lines = [("real", line) for line in causes[0] - causes[1]]
    stopped = causes[0] and all(line.startswith(("spec.ipFamil", "spec.clusterIPs")) for line in causes[0])
    lines += [("ours", line + " (after families)" * bool(stopped)) for line in causes[1] - causes[0]]
    reasons = real.get("refused"), ours.get("refused")
    return (
        lines
        if set(reasons) <= {None, "Invalid"} and (lines or real == ours)
        else [("both", str(reasons))] * (real != ours)
    )


def _changed_fields(real, ours, path):
    if isinstance(real, dict) and isinstance(ours, dict):
        for key in real.keys() | ours.keys():
            yield from _changed_fields(real.get(key), ours.get(key), f"{path}.{key}")
    elif isinstance(real, list) and isinstance(ours, list) and len(real) == len(ours):
        for index, pair in enumerate(zip(real, ours, strict=True)):
            yield from _changed_fields(*pair, f"{path}[{index}]")
    elif real != ours:
        yield "real", f"{path} is {real!r} and not {ours!r}"


def assert_alike(answers):
    """Takes each write's kind, and its two answers."""
    lines = {f"{side} {kind} {line}" for kind, pair in answers for side, line in differences(*pair)}
    assert not (unknown := sorted(line for line in lines if not EXCUSED.search(line))), "\n".join(unknown)
    alike = [real for _, (real, ours) in answers if real == ours]
    refused = sum("refused" in real for real in alike)
    print(f"{len(alike)} of {len(answers)} answers are the same, and {refused} of those are refusals.")
    assert len(alike) >= 0.97 * len(answers)
    assert 0.3 < refused / len(alike) < 0.7


def test_the_table_of_fields_is_the_servers():
    with kube_shapes.audited_server() as server:
        assert kube_shapes.table(*server) == json.loads(kube_shapes.TABLE.read_text())


@pytest.mark.parametrize(
    ("kind", "whole"), SAMPLES, ids=[f"{kind}-{name_of(whole)}" for kind, whole in SAMPLES]
)
def test_a_sample_gets_the_same_defaults(client, kind, whole):
    real, ours = creation(client, kind, renamed(whole))
    assert "refused" not in real
    assert ours == real


@pytest.mark.parametrize(("kind", "name", "patch", "how"), written_patches())
def test_a_written_patch_gets_the_same_answer(client, kind, name, patch, how):
    real, ours = patching(client, kind, stored(client, kind, name), patch, how)
    assert ours == real


def test_mutated_objects_get_the_same_answers_when_created(client):
    random = Random("creation")
    writes = [(kind, mutated(kind, renamed(whole), random)) for kind, whole in SAMPLES * MUTATIONS]
    assert_alike([(kind, creation(client, kind, written)) for kind, written in writes])


def test_mutated_objects_get_the_same_answers_when_they_replace_others(client):
    random, answers = Random("replacement"), []
    for kind, whole in STORED:
        old = stored(client, kind, name_of(whole))
        for written in (mutated(kind, old, random) for _ in range(MUTATIONS)):
            metadata = written.get("metadata")
            if isinstance(metadata, dict) and all(
                metadata.get(key) == old["metadata"][key] for key in ("name", "uid")
            ):
                answers.append((kind, replacement(client, kind, old, written)))
    assert_alike(answers)


def test_merged_lists_have_the_same_order(client):
    random, old = Random("order"), stored(client, kinds.DEPLOYMENT, "cart")
    for patch in (shuffling_patch(random) for _ in range(200)):
        real, ours = patching(client, kinds.DEPLOYMENT, old, patch, "strategic")
        assert ours == real, patch


@pytest.mark.parametrize("size", ["1Gi", "1536Mi", "3Gi"])
def test_a_bound_claim_may_only_grow(client, size):
    client.create(kinds.CLAIM, "default", with_metadata(sample(kinds.CLAIM), name="bound"))
    status = {"status": {"phase": "Bound", "capacity": {"storage": "1536Mi"}}}
    client.patch(kinds.CLAIM, "default", "bound", status, subresource="status")
    patch = {"spec": {"resources": {"requests": {"storage": size}}}}
    real, ours = patching(client, kinds.CLAIM, stored(client, kinds.CLAIM, "bound"), patch, "merge")
    assert ours == real
    assert ("refused" in real) == (size == "1Gi")


@pytest.mark.parametrize("target", [{}, {"targetCPUUtilizationPercentage": 50}])
def test_an_old_autoscaler_is_converted(client, target):
    spec = {"scaleTargetRef": sample(kinds.AUTOSCALER)["spec"]["scaleTargetRef"], "maxReplicas": 3} | target
    name = f"old-{len(target)}"
    written = {"apiVersion": "autoscaling/v1", "metadata": {"name": name}, "spec": spec}
    client.http.post("/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers", json=written)
    assert (
        taken_in(kinds.AUTOSCALER, written)["spec"] == client.get(kinds.AUTOSCALER, "default", name)["spec"]
    )


def test_quantities_are_written_back_alike(client):
    numbers = ["0", "1", "0.5", "1.5", ".25", "1000", "1024", "1536", "0.0001", "12345678", "100.001"]
    units = ["", "n", "u", "m", "k", "M", "G", "Ki", "Mi", "Gi", "e3", "e-2", "e7"]
    hard = {
        f"a.kubernetes.io/{number}{unit}".replace("/.", "/x."): number + unit
        for number in numbers
        for unit in units
    }
    quota = client.create(
        kinds.QUOTA, "default", {"metadata": {"name": "all"}, "spec": {"hard": hard}}, **STRICT
    )
    assert {key: canonical(text, 3) for key, text in hard.items()} == quota["spec"]["hard"]


@pytest.mark.parametrize(
    "change",
    [
        {"replicas": "3"},
        {"replicas": 1.5},
        {"replica": 3, "template": {"spec": {"containers": [{"imag": "a"}]}}},
        {"template": {"spec": {"containers": {}}}},
        {"template": {"spec": {"containers": [{"env": [{"value": 1}]}]}}},
        {"template": {"spec": {"containers": [{"resources": {"limits": {"memory": "1GB"}}}]}}},
        {"template": {"metadata": {"labels": {"on": True}}}},
        {"replicas": -1},
        {"replicas": -1, "minReadySeconds": 900},
    ],
)
def test_a_refusal_has_the_same_whole_message(client, change):
    written = with_spec(renamed(sample(kinds.DEPLOYMENT)), **change)
    real = client.create(kinds.DEPLOYMENT, "default", written, **STRICT)
    with pytest.raises(ApiError) as refusal:
        taken_in(kinds.DEPLOYMENT, written)
    assert refusal.value.status() == {"details": {}} | real


def test_apply_sends_the_patch_that_kubectl_sends(client):
    random, compared = Random("apply"), 0
    for kind, whole in [(kind, whole) for kind, whole in STORED if kind in (kinds.DEPLOYMENT, kinds.SERVICE)]:
        last = with_metadata(whole, name=f"{name_of(whole)}-applied", namespace="default")
        assert client.kubectl("apply", "-f-", stdin=json.dumps(last)).returncode == 0
        live = client.get(kind, "default", name_of(last))
        for _ in range(20 if kind is kinds.DEPLOYMENT else 5):
            wanted = _valid_change(kind, last, random)
            log = client.kubectl("apply", "-f-", "--dry-run=server", "-v=9", stdin=json.dumps(wanted)).stderr
            if sent := re.search(r'"Request Body" body=("{.*"$|<\n\s*{.*$)', log, re.MULTILINE):
                real = json.loads(json.loads(sent[1]) if sent[1].startswith('"') else sent[1][1:])
                ours = three_way(kind, last, _annotated(wanted, real), _annotated(live, real))
                answers = [
                    patching(
                        client,
                        kind,
                        stored(client, kind, name_of(last)),
                        _annotated(patch, real),
                        "strategic",
                    )[0]
                    for patch in (real, ours)
                ]
                assert answers[0] == answers[1], (real, ours)
                compared += 1
    assert compared >= 40


def _valid_change(kind, whole, random):
    while True:
        changed = mutated(kind, whole, random, changes=3)
        try:
            if (
                taken_in(kind, changed)["metadata"].items()
                >= {"name": name_of(whole), "namespace": "default"}.items()
            ):
                return changed
        except ApiError:
            continue


def _annotated(whole, patch):
    """With the record of this apply that kubectl put into its patch."""
    key = "kubectl.kubernetes.io/last-applied-configuration"
    annotations = whole.get("metadata", {}).get("annotations") or {}
    return with_metadata(whole, annotations=annotations | {key: patch["metadata"]["annotations"][key]})
