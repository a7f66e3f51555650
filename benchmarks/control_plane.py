"""How fast writes settle beside a real control plane, and how their cost grows with services and with steps.

python -m benchmarks.control_plane

The first part needs the programs that `make integration` installs, and is left out without them.
"""

import sys
import tempfile
import time
from pathlib import Path

import yaml

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.incidents.systems.generator import generate_topology
from incident_env.kube import loop
from incident_env.kube.api.kinds import DEPLOYMENT
from incident_env.kube.api.objects import Key, key_of
from incident_env.kube.cluster import SYSTEM, Cluster
from incident_env.kube.connection import Connection
from incident_env.raw.incident import fork
from tests.integration.control_plane import BIN
from tests.integration.oracle import steps
from tests.integration.oracle.outlines import outline
from tests.integration.oracle.real import real_plane
from tests.integration.oracle.simulated import played, prepared, steps_of
from tests.kube import manifests
from tests.kube.sandboxes import cluster_of

LEAST_SPEEDUP = 100
MOST_GROWTH = 1.5  # of the cost for each service or step, when there are ten times as many
SIZES = STEPS = (50, 500)
ROUNDS = 3  # of ours, of which the quickest counts
LONGEST_S = 120.0  # that one step may take on the real control plane

SCRIPT = steps.Sequence(
    "a day in a Deployment's life",
    [
        steps.create(manifests.deployment(replicas=3), manifests.service()),
        steps.release(manifests.NEWER),
        steps.scale(5),
        steps.release(manifests.MISSING),
        ("undo", "web"),
        steps.kill(),
        steps.edit("Service", "web", selector={"app": "none"}),
        steps.create(manifests.stateful_set()),
        steps.create(manifests.job()),
        steps.delete("Deployment", "web"),
    ],
    step_s=15,
)


def sandbox(folder: Path, size: int) -> Cluster:
    services = generate_topology(0, size).model_dump(mode="json", include={"services"})
    (folder / f"{size}/topologies").mkdir(parents=True)
    (folder / f"{size}/topologies/system.yaml").write_text(yaml.safe_dump(services, sort_keys=False))
    arguments = Arguments(task_id="sandbox", interface="shell", topology="system", catalog=folder / str(size))
    cluster: Cluster = cluster_of(Episode(arguments, 0))
    return cluster


def our_s(cluster: Cluster) -> float:
    """A tick of the physics follows each step, and is counted."""
    cluster, sender = prepared(cluster, SCRIPT, "script")
    started = time.perf_counter()
    for step in steps_of(SCRIPT):
        sender.send(step)
        loop.advance(cluster, 1)
    return time.perf_counter() - started


def real_s(cluster: Cluster) -> float:
    """A step is over as soon as its objects are like ours. The stand-in for the kubelet takes no time."""
    with real_plane() as plane:
        for namespace in ("warm", "script"):  # Only the second time counts.
            sender, states = (
                steps.Sender(plane.client, namespace, steps.SHARED),
                played(cluster, SCRIPT, namespace),
            )
            plane.await_rest()
            started = time.perf_counter()
            for step, (_, expected) in zip(steps_of(SCRIPT), states, strict=True):
                sender.send(step)
                deadline_s = time.perf_counter() + LONGEST_S
                while (
                    plane.play_kubelet(namespace)
                    or outline(plane.objects(namespace), exact=False) != expected
                ):
                    if time.perf_counter() > deadline_s:
                        sys.exit(f"The real control plane did not settle as ours did after {step}.")
                    time.sleep(0.005)
        return time.perf_counter() - started


def deployments_in(cluster: Cluster) -> list[Key]:
    return [key for key in map(key_of, cluster.store.every(DEPLOYMENT)) if key[0] != SYSTEM]


def restart(cluster: Cluster, key: Key) -> None:
    change = {"spec": {"template": {"metadata": {"annotations": {"restartedAt": cluster.stamp()}}}}}
    Connection(cluster).patch(DEPLOYMENT, *key, change)


def restarting_all_ms(cluster: Cluster) -> float:
    """For each Deployment, with five minutes for them all to roll."""
    cluster = fork(cluster)
    keys, started = deployments_in(cluster), time.process_time()
    for key in keys:
        restart(cluster, key)
    loop.advance(cluster, 20)
    return 1000 * (time.process_time() - started) / len(keys)


def step_ms(cluster: Cluster, count: int) -> float:
    """Each restarts the next Deployment, and lets a tick pass."""
    cluster = fork(cluster)
    keys, started = deployments_in(cluster), time.process_time()
    for number in range(count):
        restart(cluster, keys[number % len(keys)])
        loop.advance(cluster, 1)
    return 1000 * (time.process_time() - started) / count


def is_linear(noun: str, counts: tuple[int, int], costs_ms: list[float]) -> bool:
    for count, cost_ms in zip(counts, costs_ms, strict=True):
        print(f"{count:4} {noun}s: {cost_ms:.2f} ms for each {noun}, {cost_ms / costs_ms[0]:.2f} x")
    return costs_ms[1] <= MOST_GROWTH * costs_ms[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        usual, *sized = (sandbox(Path(name), size) for size in (20, *SIZES))
    met = [
        is_linear("service", SIZES, [min(restarting_all_ms(each) for _ in range(ROUNDS)) for each in sized]),
        is_linear("step", STEPS, [min(step_ms(usual, each) for _ in range(ROUNDS)) for each in STEPS]),
    ]
    if (BIN / "kube-apiserver").exists():
        ours, real = min(our_s(usual) for _ in range(ROUNDS)), real_s(usual)
        print(f"The script takes {ours:.3f} s on ours and {real:.1f} s on the real one: {real / ours:.0f} x")
        met.append(real >= LEAST_SPEEDUP * ours)
    sys.exit(0 if all(met) else "A target was missed.")


if __name__ == "__main__":
    main()
