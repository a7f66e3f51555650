"""Sequences about workloads, their Services, and what goes when they do."""

from tests.integration.oracle.steps import Sequence, create, delete, edit, kill, mark, relabel, release, scale
from tests.kube.manifests import (
    GOOD,
    MISSING,
    NEWER,
    NEWEST,
    container,
    cron_job,
    daemon_set,
    deployment,
    job,
    marked,
    pod,
    replica_set,
    rolling,
    script,
    service,
    stateful_set,
    whole,
)

DB, AGENT = ("StatefulSet", "db"), ("DaemonSet", "agent")
WEB, TASK = ("Deployment", "web"), ("Job", "task")
HELD = ["example.com/hold"]
FOR_EVER = script("sleep", "99999")
BY_HAND = {
    "addresses": [{"ip": "192.0.2.1"}],
    "notReadyAddresses": [{"ip": "192.0.2.2"}],
    "ports": [{"port": 80}],
}


def note(name):
    return whole("ConfigMap", name)


DEPLOYMENTS = {
    "a rollout succeeds": [create(deployment(replicas=3), service()), release(NEWER)],
    "a rollout sticks on an image": [
        create(deployment(replicas=4), service()),
        release(MISSING),
        ("undo", "web"),
    ],
    "a rollout sticks on a probe": [
        create(deployment(), service()),
        release(NEWER, port=81),
        release(NEWEST),
    ],
    "a rollout drains first": [create(deployment(strategy=rolling(0, "100%")), service()), release(MISSING)],
    "a rollout recreates": [
        create(deployment(strategy={"type": "Recreate"})),
        release(MISSING),
        release(NEWER),
    ],
    "a stuck rollout is scaled": [
        create(deployment(replicas=4, strategy=rolling(2, 1))),
        release(MISSING),
        scale(7),
        scale(2),
        scale(0),
    ],
    "a stuck rollout is overtaken": [
        create(deployment(replicas=3)),
        release(MISSING),
        release(NEWER, port=81),
        scale(5),
        release(NEWEST),
    ],
    "a paused one scales but does not roll": [
        create(deployment()),
        edit(*WEB, paused=True),
        release(NEWER),
        scale(3),
        edit(*WEB, paused=False),
    ],
    "one is born paused": [create(deployment(paused=True)), edit(*WEB, paused=False)],
    "a stuck rollout is paused": [
        create(deployment()),
        release(MISSING),
        edit(*WEB, paused=True),
        scale(4),
        edit(*WEB, paused=False),
    ],
    "history is trimmed": [
        create(deployment(replicas=1, revisionHistoryLimit=1)),
        release(NEWER),
        release(NEWEST),
        ("undo", "web"),
        release(GOOD),
    ],
    "a deadline passes": [create(deployment(main=container(MISSING), progressDeadlineSeconds=8)), scale(0)],
    "pods must be ready for a while": [create(deployment(minReadySeconds=2)), release(NEWER)],
    "a pod is deleted and another strays": [create(deployment(), service()), kill(), relabel()],
    "a selector cannot change": [
        create(deployment()),
        edit(*WEB, selector={"matchLabels": {"app": "other"}}),
    ],
    "a replica set adopts a pod": [create(pod("web")), create(replica_set()), scale(0, "ReplicaSet")],
    "a deployment adopts a replica set": [
        create(replica_set()),
        create(deployment(replicas=3)),
        release(NEWER),
    ],
}
OTHER_WORKLOADS = {
    "a stateful set rolls": [
        create(stateful_set(), service("db", clusterIP="None")),
        release(NEWER, *DB),
        scale(3, *DB),
        scale(1, *DB),
    ],
    "a stateful set waits for a broken pod": [
        create(stateful_set()),
        release(MISSING, *DB),
        release(GOOD, *DB),
        delete("Pod", "db-1"),
    ],
    "a stateful set starts in order": [
        create(stateful_set(replicas=3, main=container(port=81))),
        scale(0, *DB),
    ],
    "a stateful set starts at once": [
        create(stateful_set(main=container(port=81), podManagementPolicy="Parallel")),
        release(NEWER, *DB),
        scale(1, *DB),
    ],
    "a stateful set has a partition": [
        create(stateful_set(replicas=3, updateStrategy={"rollingUpdate": {"partition": 2}})),
        release(NEWER, *DB),
        kill("db"),
        edit(*DB, updateStrategy={"rollingUpdate": {"partition": 0}}),
    ],
    "a stateful set rolls on deletion": [
        create(stateful_set(updateStrategy={"type": "OnDelete"})),
        release(NEWER, *DB),
        kill("db"),
        kill("db"),
    ],
    "a stateful set is renumbered": [create(stateful_set()), edit(*DB, ordinals={"start": 1})],
    "a daemon set rolls": [
        create(daemon_set()),
        release(NEWER, *AGENT),
        release(MISSING, *AGENT),
        release(NEWER, *AGENT),
    ],
    "a daemon set rolls on deletion": [
        create(daemon_set(updateStrategy={"type": "OnDelete"})),
        release(NEWER, *AGENT),
        kill("agent"),
    ],
    "a job completes": [create(job(completions=3, parallelism=2)), delete(*TASK)],
    "a job fails": [create(job(main=script("false"), backoffLimit=0))],
    "a job fails again": [create(job(main=script("false"), backoffLimit=1))],
    "a job runs out of time": [create(job(main=FOR_EVER, activeDeadlineSeconds=15))],
    "a job is suspended": [create(job(main=FOR_EVER)), edit(*TASK, suspend=True), edit(*TASK, suspend=False)],
    "a job is born suspended": [create(job(suspend=True)), edit(*TASK, suspend=False)],
    "a job loses its pod": [create(job(main=FOR_EVER, backoffLimit=0)), kill("task")],
    "a job is narrowed": [create(job(main=FOR_EVER, parallelism=3)), edit(*TASK, parallelism=1)],
    "a job expires": [create(job(ttlSecondsAfterFinished=1))],
    "a cron job is suspended": [
        create(cron_job(suspend=True)),
        edit("CronJob", "cron", schedule="*/2 * * * *"),
    ],
}
SERVICES = {
    "a selector changes": [
        create(deployment(), pod("other"), service()),
        edit("Service", "web", selector={"app": "none"}),
        edit("Service", "web", selector={"app": "other"}),
        delete("Service", "web"),
    ],
    "a target port has a name": [
        create(deployment(), service(target="http"), service("wrong", "web", "grpc"))
    ],
    "unready pods are published": [
        create(deployment(main=container(port=81)), service()),
        edit("Service", "web", publishNotReadyAddresses=True),
    ],
    "endpoints are written by hand": [
        create(service(selector=None), whole("Endpoints", "web", subsets=[BY_HAND])),
        delete("Endpoints", "web"),
    ],
    "a selector is taken away": [
        create(deployment(), service()),
        edit("Service", "web", selector=None),
        delete("Service", "web"),
    ],
    "endpoints come back": [create(deployment(), service()), delete("Endpoints", "web"), scale(1)],
    "addresses are refused": [
        create(service(clusterIP="192.0.2.1")),
        create(service(type="NodePort", ports=[{"port": 80, "nodePort": 80}])),
        create(service(type="ExternalName", externalName="example.com")),
    ],
}
GARBAGE = {
    "dependents go with their owner": [create(deployment(), service()), delete(*WEB)],
    "dependents go first": [create(deployment()), delete(*WEB, "Foreground")],
    "orphans are adopted": [create(deployment()), delete(*WEB, "Orphan"), create(deployment(replicas=3))],
    "a stateful set's orphans are adopted": [
        create(stateful_set()),
        release(NEWER, *DB),
        delete(*DB, "Orphan"),
        create(stateful_set(main=container(NEWER))),
    ],
    "one of two owners goes": [
        create(note("one"), note("two")),
        ("create_owned", note("child"), [("ConfigMap", "one"), ("ConfigMap", "two")]),
        delete("ConfigMap", "one", "Foreground"),
        delete("ConfigMap", "two"),
    ],
    "a dependent holds its owner": [
        create(note("one")),
        ("create_owned", marked(note("child"), finalizers=HELD), [("ConfigMap", "one")]),
        delete("ConfigMap", "one", "Foreground"),
        mark("ConfigMap", "child", finalizers=None),
    ],
    "a dependent does not hold its owner": [
        create(note("lax")),
        ("create_owned", marked(note("child"), finalizers=HELD), [("ConfigMap", "lax")]),
        delete("ConfigMap", "lax", "Foreground"),
    ],
    "a finalizer holds a pod": [
        create(marked(pod("web"), finalizers=HELD), service()),
        delete("Pod", "web"),
        mark("Pod", "web", finalizers=[*HELD, "example.com/more"]),
        mark("Pod", "web", finalizers=None),
    ],
    "a finalizer holds a deployment": [
        create(marked(deployment(), finalizers=HELD)),
        delete(*WEB),
        kill(),
        scale(3),
        mark(*WEB, finalizers=None),
    ],
    "a namespace goes": [
        create(deployment(), service(), note("one")),
        delete("Namespace", "NS"),
        create(note("two")),
    ],
    "a finalizer holds a namespace": [
        create(marked(note("one"), finalizers=HELD)),
        delete("Namespace", "NS"),
        create(note("two")),
        delete("Namespace", "default"),
    ],
    "a namespace's furniture comes back": [
        delete("ServiceAccount", "default"),
        delete("ConfigMap", "kube-root-ca.crt"),
    ],
    "stale writes conflict": [
        create(note("one"), deployment(), pod("other")),
        ("replace_stale", "ConfigMap", "one"),
        ("replace_stale", *WEB),
        ("replace_stale", "Pod", "other"),
        create(note("one")),
        delete("ConfigMap", "two"),
    ],
}
SEQUENCES = [
    *(Sequence(*each) for each in (DEPLOYMENTS | OTHER_WORKLOADS | SERVICES | GARBAGE).items()),
    Sequence(
        "a cron job comes round",
        [create(cron_job(successfulJobsHistoryLimit=1)), edit("CronJob", "cron", suspend=True)],
        step_s=60,
        slow_s=60,
    ),
]
