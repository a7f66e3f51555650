"""What a generated system may have besides its services: Kafka, or the CI/CD that ships it."""

from collections.abc import Callable
from itertools import cycle

from incident_env.catalog.fields import LARGEST
from incident_env.incidents.reach import PATIENT_LAG_S
from incident_env.incidents.systems.blueprint import Blueprint, Operation

ANNEX_SUBJECTS = 32  # names that one may need

CLUSTERS, TOPICS = 2, 6
PATIENT_GROUPS = 2  # of the consumers: nobody waits for these, as for an archiver
SCHEMA_LOOKUPS = 0.02  # for each message; clients keep the schemas that they know

PIPELINES = 4
SECRETS, ACTIONS, BUILD_CACHES, RUNNER_POOLS = 3, 3, 2, 3

# Its queue has no limit, since a full one would fail its writers.
_PATIENT = {"lag_objective_s": 6 * PATIENT_LAG_S, "queue_limit": LARGEST}


def add_kafka(blueprint: Blueprint) -> None:
    """Services write to topics and wait for the broker's answer. Each topic has one consumer group."""
    draws = blueprint.draws
    writers = blueprint.shuffled(blueprint.of_kind("service", "job"))
    registry = blueprint.add("schema-registry", "", "registry", "java")
    lookup = registry.offer("GET /schemas/ids", cpu_ms=1)
    brokers = [blueprint.named("broker", "kafka", replicas=3, threads=400) for _ in range(CLUSTERS)]
    topics = [
        broker.offer(f"produce {blueprint.naming.subject()}-events", cpu_ms=0.6, wait_ms=3, writes=True)
        for broker, _ in zip(cycle(brokers), range(TOPICS))
    ]
    for turn in range(max(len(writers), TOPICS)):
        writer = writers[turn % len(writers)]
        operation = draws.choice(writer.operations)
        operation.call(lookup, per_request=SCHEMA_LOOKUPS, soft=True)
        operation.call(topics[turn % TOPICS])
    for turn, topic in enumerate(blueprint.shuffled(topics)):
        patience = _PATIENT if turn < PATIENT_GROUPS else {}
        read = blueprint.application("consumer", **patience).offer(
            topic.label.replace("produce", "consume"),
            cpu_ms=blueprint.figure(3, 8),
            wait_ms=blueprint.figure(5, 40),
        )
        read.call(lookup, per_request=SCHEMA_LOOKUPS, soft=True)
        topic.call(read)


def add_cicd(blueprint: Blueprint) -> None:
    """Developers are users too: a push waits for its pipeline, which hands its jobs to a pool of runners.

    One pipeline is an optional check, and one runs on a schedule. Those two have parts of their own.
    """
    draws, applications = blueprint.draws, blueprint.of_kind("service", "consumer", "job")
    forge = blueprint.add(draws.choice(("git-host", "code-forge", "scm-server")), "", "gateway", "go")
    shared, spare = _parts(blueprint, patient=False), _parts(blueprint, patient=True)
    pipelines = [_pipeline(blueprint, [next(part) for part in shared]) for _ in range(PIPELINES)]
    optional, scheduled = (_pipeline(blueprint, [next(part) for part in spare]) for _ in range(2))
    for run in pipelines:
        push = forge.offer(f"push {blueprint.naming.subject()}", rate=blueprint.figure(0.6, 2), cpu_ms=5)
        if run is pipelines[0]:
            push.call(optional, background=True)
        push.call(run)
    blueprint.application("job").offer("RunNightly", rate=blueprint.figure(0.6, 2)).call(scheduled)
    for application, run in zip(blueprint.shuffled(applications), cycle(pipelines)):
        application.fields["deployed_by"] = run.service


def _parts(blueprint: Blueprint, *, patient: bool) -> "list[cycle[Operation]]":
    """A turn-by-turn supply of each thing that a pipeline uses, in the order in which it does."""
    lag = _PATIENT if patient else {}
    makers: list[tuple[int, Callable[[], Operation]]] = [
        (SECRETS, lambda: blueprint.named("secret", "vault").offer("read", cpu_ms=2)),
        (ACTIONS, lambda: blueprint.named("action", "artifacts").offer("download", cpu_ms=4, wait_ms=150)),
        (BUILD_CACHES, lambda: blueprint.named("cache", "artifacts").offer("restore", cpu_ms=4, wait_ms=300)),
        (RUNNER_POOLS, lambda: blueprint.named("runner", "runner", **lag).offer("run job", cpu_ms=4000)),
    ]
    return [
        cycle(blueprint.shuffled([make() for _ in range(1 if patient else count)])) for count, make in makers
    ]


def _pipeline(blueprint: Blueprint, parts: list[Operation]) -> Operation:
    pipeline = blueprint.named("pipeline", "pipeline")
    run = pipeline.offer("run workflow", cpu_ms=20, wait_ms=blueprint.figure(4000, 9000))
    for part in parts:
        run.call(part)
    return run


ANNEXES: dict[str, Callable[[Blueprint], None]] = {"kafka": add_kafka, "cicd": add_cicd}
ANNEX_SIZES = {  # services that each adds
    "kafka": 1 + CLUSTERS + TOPICS,
    "cicd": 1 + (PIPELINES + 2) + (SECRETS + ACTIONS + BUILD_CACHES + RUNNER_POOLS + 4) + 1,
}
