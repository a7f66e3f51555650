"""Whatever is written to a cluster, it answers or refuses, stays bounded, and its episode can be ended."""

import json
from contextlib import suppress
from random import Random

import pytest

from incident_env.kube.api import kinds
from incident_env.kube.api.objects import key_of, with_metadata
from incident_env.kube.api.status import ApiError
from incident_env.kube.client import LogOptions
from incident_env.kube.connection import Connection
from incident_env.kube.events import MAX_EVENTS
from incident_env.kube.server.access import ADMINISTRATORS, User
from tests.kube import manifests as make
from tests.kube.api.writes import SAMPLES, mutated
from tests.kube.sandboxes import Sandbox, cluster_of, episode

WRITABLE = [kind for kind in kinds.KINDS if not kind.read_only]
NAMESPACES = ("default", "sock-shop", "sock-shop", "kube-system")
HUGE = 2**31 - 1
RUNNABLE = [
    (kind := kinds.BY_NAME[each["kind"]], {"apiVersion": kind.api_version} | each)
    for each in (
        *(make.pod("web"), make.deployment(), make.replica_set(), make.daemon_set(), make.service()),
        *(make.job(), make.cron_job(), make.budget(minAvailable=1), make.claim(of="standard")),
        make.stateful_set(
            volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": make.claim(of="standard")["spec"]}]
        ),
        make.deployment("apart", pods=make.apart_from("apart") | make.spread("apart") | make.mounting()),
    )
]


def write_at_random(client, random):
    kind, luck = random.choice(WRITABLE), random.random()
    if luck < 0.35:
        kind, whole = random.choice(random.choice([SAMPLES, RUNNABLE]))
        whole = mutated(kind, with_metadata(whole, namespace=None), random, random.choice([0, 1, 1, 1]))
        client.create(kind, random.choice(NAMESPACES), whole)
    elif found := client.select(kind := random.choice([kind, kind, kinds.POD, *kinds.WORKLOADS]), ""):
        change_at_random(client, random, kind, random.choice(found))


def change_at_random(client, random, kind, whole):
    key, luck = key_of(whole), random.random()
    if luck < 0.75:
        client.replace(kind, *key, mutated(kind, whole, random))
    elif luck < 0.8:
        owner = random.choice(client.select(random.choice(WRITABLE), key[0]) or [whole])
        reference = {
            field: (owner | owner["metadata"])[field] for field in ("apiVersion", "kind", "name", "uid")
        }
        reference |= dict.fromkeys(("controller", "blockOwnerDeletion"), random.random() < 0.7)
        client.patch(kind, *key, {"metadata": {"ownerReferences": [reference]}}, "merge")
    elif kind is kinds.POD and luck < 0.86:
        client.log(*key, LogOptions(tail=5))
        client.evict(*key)
    elif kind is not kinds.NAMESPACE or luck < 0.85:
        client.delete(
            kind, *key, random.choice([None, 0]), random.choice(["Background", "Foreground", "Orphan"])
        )


def play_at_random(seed, writes):
    random, played = Random(seed), episode(seed % 3)
    sandbox = Sandbox(cluster=cluster_of(played))
    client = Connection(sandbox.cluster, User("admin", (ADMINISTRATORS,)))  # Roles are among what is broken.
    for _ in range(writes):
        with suppress(ApiError):
            write_at_random(client, random)
        if random.random() < 0.15:
            sandbox.wait(15)
    for kind in kinds.KINDS:
        played.step({"action_type": "shell", "command": f"kubectl get {kind.resource} -A -o wide | wc -l"})
        if played.result:
            break
    else:
        played.step({"action_type": "declare_rca", "target": "deployment/carts"})
    assert 0.0 <= played.result.score <= 1.0


def test_random_writes_are_answered_or_refused():
    play_at_random(0, 150)


@pytest.mark.integration
@pytest.mark.parametrize("seed", range(1, 41))
def test_many_random_writes_are_answered_or_refused(seed):
    play_at_random(seed, 500)


RUNAWAYS = {
    "deployment": [make.deployment(replicas=HUGE, strategy=make.rolling("100%", 0))],
    "ordered stateful set": [make.stateful_set(replicas=HUGE)],
    "parallel stateful set": [make.stateful_set(replicas=HUGE, podManagementPolicy="Parallel")],
    "job": [make.job(parallelism=HUGE, completions=HUGE)],
    "failing job": [make.job(main=make.script("false"), parallelism=500, backoffLimit=HUGE)],
    "pods that keep apart": [make.service(), make.deployment(replicas=HUGE, pods=make.apart_from("web"))],
    "pods that spread": [
        make.stateful_set(replicas=HUGE, podManagementPolicy="Parallel", pods=make.spread("db"))
    ],
    "pods that preempt": [
        make.budget(maxUnavailable=1),
        make.deployment(replicas=HUGE, pods={"priorityClassName": "business-critical"}),
    ],
    "pods that their node rejects": [
        make.deployment(pods={"nodeName": "NODE", "nodeSelector": {"no": "such"}})
    ],
    "pods that their node evicts": [make.deployment(pods={"nodeName": "TAINTED"})],
    "rival replica sets": [
        make.replica_set(),
        make.marked(make.replica_set(), name="rival"),
        make.deployment(),
    ],
}


def run_away(name, spare):
    sandbox = Sandbox()
    cluster, store = sandbox.cluster, sandbox.cluster.store
    cluster.most_objects = store.size + spare if spare else cluster.most_objects
    node, tainted = list(cluster.machines)[-2:]
    if "evicts" in name:
        sandbox.edit(kinds.NODE, tainted, taints=[{"key": "own", "effect": "NoExecute"}])
    sandbox.create(*json.loads(json.dumps(RUNAWAYS[name]).replace("NODE", node).replace("TAINTED", tainted)))
    sandbox.wait(300 if not spare else 30)
    assert store.size <= cluster.most_objects + 10
    assert len(store.every(kinds.EVENT)) <= MAX_EVENTS
    assert sandbox.client.select(kinds.POD, "sock-shop")


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_controller_is_bounded_in_a_small_cluster(name):
    run_away(name, 40)


@pytest.mark.integration
@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_controller_is_bounded(name):
    run_away(name, None)
