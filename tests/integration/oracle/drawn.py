"""Seeded random sequences.

Each draws its writes from one theme. A theme leaves out what the real control plane decides by chance, such
as which of two controllers gets the last place in a quota, or which node gets a pod that could go to any.
"""

from itertools import count
from random import Random

from tests.integration.oracle.steps import (
    Sequence,
    cordon,
    create,
    delete,
    edit,
    enforce,
    evict,
    kill,
    mark,
    relabel,
    release,
    scale,
    taint,
)
from tests.integration.oracle.written_placement import CLAIM, TOLERANT, VOLUME, on
from tests.kube import manifests as make
from tests.kube.manifests import GOOD, MISSING, NEWER, NEWEST

STEPS = 4  # after those that set the scene
WEB, DB, AGENT = ("Deployment", "web"), ("StatefulSet", "db"), ("DaemonSet", "agent")


def _release(random, *workload):
    image, port = random.choice([(GOOD, 80), (NEWER, 80), (MISSING, 80), (NEWEST, 81)])
    return release(image, *workload, port=port)


def rollouts(random):
    bounds = [(1, 0), (0, 1), (2, 1), ("25%", "25%"), ("50%", "50%"), (0, "100%")]
    strategy = random.choice([{"type": "Recreate"}, *(make.rolling(*each) for each in bounds)])
    yield create(
        make.deployment(
            replicas=random.randint(1, 4), strategy=strategy, revisionHistoryLimit=random.choice([1, 10])
        )
    )
    while True:
        pausing = edit(*WEB, paused=random.random() < 0.6)
        yield random.choice(
            [
                *[_release(random, *WEB)] * 4,
                *[scale(random.randint(0, 5))] * 3,
                pausing,
                ("undo", "web"),
                kill(),
            ]
        )


def stateful_sets(random):
    policy = random.choice(["OrderedReady", "Parallel"])
    yield create(make.stateful_set(replicas=random.randint(1, 3), podManagementPolicy=policy))
    while True:
        parting = edit(*DB, updateStrategy={"rollingUpdate": {"partition": random.randint(0, 2)}})
        yield random.choice(
            [
                *[_release(random, *DB)] * 2,
                scale(random.randint(0, 3), *DB),
                parting,
                delete("Pod", f"db-{random.randint(0, 2)}"),
            ]
        )


def routes(random):
    yield create(
        make.replica_set(), make.pod("other", make.container(port=random.choice([80, 81]))), make.service()
    )
    while True:
        yield random.choice(
            [
                edit("Service", "web", selector={"app": random.choice(["web", "other", "stray"])}),
                edit(
                    "Service",
                    "web",
                    ports=[{"port": 80, "targetPort": random.choice([80, 81, "http", "grpc"])}],
                ),
                edit("Service", "web", publishNotReadyAddresses=random.random() < 0.7),
                scale(random.randint(0, 3), "ReplicaSet"),
                relabel(),
                delete("ReplicaSet", "web", random.choice(["Background", "Foreground", "Orphan"])),
            ]
        )


def admission(random):
    yield create(make.quota({"pods": "9"}))
    yield create(make.replica_set(main=make.container(cpu=random.choice([None, "100m"]))))
    for number in count():
        hard = random.choice(
            [{"pods": str(random.randint(1, 4))}, {"requests.cpu": f"{random.randint(1, 5)}00m"}]
        )
        yield random.choice(
            [
                *[edit("ResourceQuota", "quota", hard=hard)] * 2,
                scale(random.randint(2, 4), "ReplicaSet"),
                create(make.pod(f"bare{number}", make.container(cpu=random.choice([None, "50m", "300m"])))),
                create(make.limit_range(default={"cpu": "200m"}, max={"cpu": "250m"})),
                enforce(random.choice(["baseline", "restricted", None])),
            ]
        )


def placement(random):
    tolerance = random.choice([{}, {}, TOLERANT])
    main = make.container(cpu=random.choice(["500m", "900m", "1500m"]))
    yield create(make.replica_set(main=main, pods=on("a") | tolerance), make.daemon_set())
    for number in count():
        node, rank = random.choice("aab"), random.choice(["low", "high", "polite"])
        yield random.choice(
            [
                taint(node, random.choice(["NoSchedule", "NoExecute", None])),
                cordon(node, random.random() < 0.6),
                scale(random.randint(1, 4), "ReplicaSet"),
                mark("Node", "NS-c", labels={"example.com/pool": random.choice(["NS", "none"])}),
                create(
                    make.pod(
                        f"bare{number}",
                        make.container(cpu=f"{1100 + 100 * number}m"),
                        priorityClassName=rank,
                        **on(node),
                    )
                ),
            ]
        )


def budgets(random):
    bound = random.choice(["minAvailable", "maxUnavailable"])
    yield create(make.deployment(replicas=random.randint(1, 3), strategy=make.rolling(1, 1)))
    yield create(make.budget(**{bound: random.choice([0, 1, 2, "50%"])}))
    while True:
        bounding = edit("PodDisruptionBudget", "budget", **{bound: random.choice([0, 1, 3, "34%", "100%"])})
        yield random.choice(
            [evict(), evict(), bounding, scale(random.randint(1, 4)), release(NEWEST, port=81)]
        )


def volumes(random):
    """No two volumes are of one size, and only one claim waits at a time."""
    sizes = random.sample(range(1, 9), 8)
    yield create(make.storage_class(), *(make.volume(f"NS-v{size}", f"{size}Gi") for size in sizes[:2]))
    yield create(make.claim(size=f"{random.randint(1, 8)}Gi"))
    for number, size in enumerate(sizes[2:]):
        yield random.choice(
            [
                create(
                    make.volume(
                        f"NS-v{size}", f"{size}Gi", mode=random.choice(["ReadWriteOnce", "ReadOnlyMany"])
                    )
                ),
                create(make.claim(size=f"{random.randint(1, 8)}Gi")),
                create(make.pod(f"user{number}", **make.mounting())),
                delete(CLAIM, "data"),
                delete(VOLUME, f"NS-v{random.choice(sizes[:2])}"),
            ]
        )


def daemons_and_jobs(random):
    sizes = {"completions": random.randint(1, 3), "parallelism": random.randint(1, 2)}
    main = random.choice([make.script("true"), make.script("sleep", "99999")])
    strategy = {"rollingUpdate": {"maxUnavailable": random.choice([1, 2, "100%"])}}
    yield create(
        make.daemon_set(updateStrategy=strategy), make.job(main=main, suspend=random.random() < 0.5, **sizes)
    )
    while True:
        yield random.choice(
            [
                *[_release(random, *AGENT)] * 2,
                edit("Job", "task", suspend=random.random() < 0.5),
                edit("Job", "task", parallelism=random.randint(0, 3)),
                delete("Job", "task", random.choice(["Background", "Foreground", "Orphan"])),
            ]
        )


THEMES = (
    rollouts,
    rollouts,
    rollouts,
    stateful_sets,
    routes,
    admission,
    placement,
    budgets,
    volumes,
    daemons_and_jobs,
)


def drawn(seed):
    theme = THEMES[seed % len(THEMES)]
    writes = theme(Random(seed))
    steps = [next(writes) for _ in range(1 + STEPS + (theme in (admission, budgets, volumes)))]
    return Sequence(f"{theme.__name__} {seed}", steps, own_nodes=theme is placement, exact=theme is placement)
