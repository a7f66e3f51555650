"""Each write is the remedy that it amounts to."""

import json
from copy import deepcopy

import pytest

from incident_env.rules.moves import NEXT

PROBE = "spec: {template: {spec: {containers: [{name: carts, livenessProbe: {periodSeconds: 9}}]}}}"
AUTOSCALER = """
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: scaler}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: catalogue}
  maxReplicas: 50
  targetCPUUtilizationPercentage: 60
"""
RESTART = [("carts", "PROCESS", NEXT)]


@pytest.mark.parametrize(
    ("line", "changes"),
    [
        ("rollout restart deploy/carts", RESTART),
        ("delete pods -l name=carts", 2 * RESTART),
        ("set env deploy/carts LOG_LEVEL=debug", RESTART),
        (f"patch deploy carts -p '{PROBE}'", RESTART),
        ("scale deploy carts --replicas 5", [("carts", "REPLICAS", 5)]),
        ("scale deploy carts --replicas 2", []),
        ("scale deploy carts --replicas 5 --dry-run=client", []),
        ("set resources deploy carts --limits cpu=500m", [("carts", "CPU_CORES", 0.5)]),
        ("set resources deploy carts --requests cpu=200m", RESTART),
        ("label deploy carts team=a", []),
        ("delete deploy carts", [("carts", "REPLICAS", 0)]),
        ("set image deploy/carts carts=weaveworksdemos/carts:0.4.7", [("carts", "REVISION", 0)]),
        ("set image deploy/carts carts=weaveworksdemos/carts:0.4.6", RESTART),
        ("delete rs -l name=carts", 2 * RESTART),
        ("exec deploy/carts -- kill 1", RESTART),
        ("exec deploy/carts -- env", []),
        ("create deployment miner --image busybox", []),
        ("delete svc carts", [("carts", "SHED", NEXT)]),
        ("label svc carts team=a", []),
        ("scale deploy coredns -n kube-system --replicas 0", [("front-end", "SHED", NEXT)]),
    ],
)
def test_what_a_write_asks_of_the_world(socks, line, changes):
    socks(line)
    assert socks.changes == changes


def test_undo_is_a_rollback_or_a_revert_by_what_differs(socks):
    numbers, causes = zip(
        *(row[:2] for row in map(str.split, socks("rollout history deploy/carts-db").splitlines()[2:-1])),
        strict=True,
    )
    once, twice = deepcopy(socks), deepcopy(socks)
    once("rollout undo deploy/carts-db")
    assert once.changes == [("carts-db", {"release": "REVISION", "config": "CONFIG"}[causes[-1]], 0)]
    once("rollout undo deploy/carts-db")
    assert once.changes[0][2] == 1
    twice(f"rollout undo deploy/carts-db --to-revision {numbers[0]}")
    assert twice.changes == [("carts-db", "REVISION", 0), ("carts-db", "CONFIG", 0)]
    assert [
        row[1] for row in twice.rows("get rs -l name=carts-db --sort-by .metadata.creationTimestamp")
    ] == ["1", "0", "0"]


@pytest.mark.parametrize("task", ["task_auth_service_500", "task_canary_poison"])
@pytest.mark.parametrize("by_image", [False, True])
def test_a_bad_release_is_mended_through_kubectl(script, desk, task, by_image):
    cause = desk(task, 0).incident.causes[0]
    name, (episode, _) = cause.service.name, script(task, interface="shell")

    def shell(command):
        return episode.step({"action_type": "shell", "command": f"kubectl -n shop {command}"}).data["stdout"]

    shell(f"logs deploy/{name}")
    image = shell(f"get rs -l app={name} -o wide --sort-by .metadata.creationTimestamp --no-headers").split()[
        6
    ]
    shell(f"set image deploy/{name} {name}={image}" if by_image else f"rollout undo deploy/{name}")
    assert "successfully rolled out" in shell(f"rollout status deploy/{name}")
    episode.step({"action_type": "declare_rca", "target": name, "fault_type": cause.shape.fault_type})
    assert episode.result.recovered
    assert episode.result.score == 1


def profiles(socks):
    """The newer config map, the setting in which it differs, and that setting's older value."""
    old, new = sorted(
        socks.get("cm -l name=carts-db")["items"], key=lambda each: each["metadata"]["creationTimestamp"]
    )
    ((key, value),) = old["data"].items() - new["data"].items()
    return new["metadata"]["name"], key, value


def test_putting_a_setting_back_reverts_the_config(socks):
    name, key, value = profiles(socks)
    by_env = deepcopy(socks)
    by_env(f"set env deploy/carts-db {key}={value}")
    socks(f"patch cm {name} -p 'data: {{LOG_LEVEL: debug}}'")
    assert not socks.changes
    socks(f"patch cm {name} -p 'data: {{{key}: {value}}}'")
    assert not socks.changes  # A process reads its environment only as it starts.
    socks("rollout restart deploy/carts-db")
    assert socks.changes == by_env.changes == [("carts-db", "CONFIG", 0)]
    socks("rollout restart deploy/carts-db")
    assert socks.changes == [("carts-db", "PROCESS", NEXT)]


def test_an_image_that_does_not_exist_never_starts(socks):
    before = socks.pods("carts").keys()
    assert socks("set image deploy/carts *=carts:latest") == "deployment.apps/carts image updated\n"
    assert sorted(row[2] for row in socks.rows("get pods -l name=carts")) == [
        "ImagePullBackOff",
        "ImagePullBackOff",
        "Running",
        "Running",
    ]
    assert socks.run("rollout status deploy/carts").status == 1
    socks("rollout undo deploy/carts")
    assert socks.pods("carts").keys() == before


def test_a_broken_pipeline_blocks_a_rollback(socks, monkeypatch):
    monkeypatch.setattr("incident_env.kube.site.house_rules.cannot_ship", lambda world, index: True)
    first = socks("rollout history deploy/carts-db").splitlines()[2].split()[0]
    assert "failed to ship" in socks.run(f"rollout undo deploy/carts-db --to-revision {first}").stderr
    assert not socks.changes


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (["scale deploy catalogue --replicas 9"], "exceeded quota"),
        (["set resources deploy catalogue --limits cpu=8"], "maximum cpu usage per Container is 400m"),
        (["set resources deploy catalogue --limits memory=9Gi"], "maximum memory"),
        (["set resources deploy catalogue --limits cpu=1m --requests cpu=1m"], "minimum cpu"),
        (["set resources deploy carts --limits memory=300Mi"], "minimum memory"),
        (
            ["set resources deploy catalogue --limits cpu=400m", "scale deploy catalogue --replicas 5"],
            "exceeded quota",
        ),
        (
            ["scale deploy catalogue --replicas 8", "set resources deploy catalogue --limits cpu=400m"],
            "exceeded quota",
        ),
        (
            ["create deployment more --image weaveworksdemos/carts:0.4.8"],
            "only in the Deployment of that name",
        ),
        (["run more --image weaveworksdemos/carts:0.4.8"], "only in the Deployment of that name"),
        (["run robot --image bitnami/kubectl"], "no pod that calls the API server"),
        (["scale rs -l name=carts --replicas 9"], "only through its Deployment"),
        (["label pods -l name=carts pod-template-hash-"], "only through its Deployment"),
        (["set image pods -l name=carts *=weaveworksdemos/carts:0.4.7"], "only through its Deployment"),
        (["delete rs -l name=payment --cascade=orphan"], "only through its Deployment"),
        (["delete deploy carts --cascade=orphan"], "only through its Deployment"),
        (["patch quota carts -p 'spec: {hard: {pods: 99}}'"], "cannot be changed"),
    ],
)
def test_what_would_drown_or_switch_off_a_service_is_refused(socks, lines, complaint):
    for line in lines[:-1]:
        socks(line)
    output = socks.run(lines[-1])
    assert (output.status, socks.changes) == (1, [])
    assert complaint in output.stderr


def test_an_autoscaler_keeps_what_it_was_told_and_gets_only_the_quota(socks):
    assert socks("apply -f -", AUTOSCALER) == "horizontalpodautoscaler.autoscaling/scaler created\n"
    assert socks.changes == [("catalogue", "AUTOSCALE_MAX", 50)]
    assert socks.get("hpa scaler")["spec"]["maxReplicas"] == 50
    assert socks("apply -f -", AUTOSCALER).endswith("unchanged\n")
    socks("patch hpa scaler -p 'spec: {minReplicas: 40}'")
    assert len(socks.pods("catalogue")) == 8
    assert "pods: 8/8" in socks("get quota catalogue")
    socks("delete hpa scaler")
    assert not socks.rows("get hpa")


def test_apply_removes_only_what_it_had_stated(socks):
    deployment = socks.get("deploy carts")
    del deployment["metadata"]["resourceVersion"]
    deployment["metadata"]["labels"]["team"] = "a"
    assert socks("apply -f -", json.dumps(deployment)).endswith("configured\n")
    assert not socks.changes
    socks("label deploy carts owner=b")
    del deployment["metadata"]["labels"]["team"]
    socks("apply -f -", json.dumps(deployment))
    assert socks.get("deploy -l owner")["items"][0]["metadata"]["labels"] == {"name": "carts", "owner": "b"}


def test_creating_a_deployment_starts_a_service_that_has_none(socks):
    socks("delete deploy payment")
    assert "payment" not in socks("get deploy,rs,pods")
    socks("create deployment payment --image weaveworksdemos/payment:0.4.3 --replicas 2")
    assert [row[1:3] for row in socks.rows("get pods -l app=payment")] == [["1/1", "Running"]] * 2


def test_a_copy_has_its_own_memory(socks):
    socks("label deploy carts a=1")
    twin = deepcopy(socks)
    twin("label deploy carts a=2 --overwrite")
    twin(f"patch deploy carts -p '{PROBE}'")
    assert "period=9s" in twin("describe deploy carts")
    assert "a=1" in socks("describe deploy carts")
    assert "period=9s" not in socks("describe deploy carts")
