"""What the raw tasks cost, as ratios to `check_metrics` steps of `medium` in the same run.

python benchmarks/cluster.py [resets] [commands] [services] [steps]

With no part named, it runs them all. It exits with 1 if a median misses its limit.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import yaml

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.raw_game import RawGame
from incident_env.incidents.systems.generator import generate_topology
from incident_env.shell.bash import workers

RESET_LIMIT, COMMAND_LIMIT = 1000, 30
GROWTH_LIMIT = 1.5  # of the cost for each service or step, over that in the smaller case
ROUNDS, GROWTH_ROUNDS = 30, 3
SIZES = (20, 100, 500)
STEPS, ROUNDS_COMPARED = 500, 6  # of all the commands, at each end of an episode

_MEDIUM = Arguments(task_id="medium")
_SANDBOX = Arguments(task_id="sandbox", topology="otel-demo", interface="shell")
_INCIDENTS = Arguments(task_id="kubernetes", topology="otel-demo", interface="shell")
_QUERY = "sum by (namespace) (rate(container_cpu_usage_seconds_total{{container='{name}'}}[5m]))"
READS = {
    "get pods": "kubectl get pods -n {namespace}",
    "describe pod": "kubectl describe pod {pod} -n {namespace}",
    "logs": "kubectl logs {pod} -n {namespace} --tail 50",
    "get events": "kubectl get events -n {namespace}",
    "get deploy -o yaml": "kubectl get deploy {name} -n {namespace} -o yaml",
    "exec env": "kubectl exec {pod} -n {namespace} -- env",
    "curl a query": f'curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode "query={_QUERY}"',
}
WRITES = {
    "patch": "kubectl patch deploy {name} -n {namespace} "
    """-p '{{"spec": {{"template": {{"metadata": {{"annotations": {{"turn": "{turn}"}}}}}}}}}}'""",
    "rollout undo": "kubectl rollout undo deploy/{name} -n {namespace}",
}
COMMANDS = READS | WRITES

_Result = TypeVar("_Result")


class Figure(NamedTuple):
    label: str
    values: list[float]
    limit: float | None = None

    @property
    def is_missed(self) -> bool:
        return self.limit is not None and statistics.median(self.values) > self.limit

    def __str__(self) -> str:
        median, mean = statistics.median(self.values), statistics.mean(self.values)
        limit = f"{self.limit:8,g}" if self.limit else ""
        return f"{self.label:44}{median:10,.2f}{mean:10,.2f}{limit}{'  missed' * self.is_missed}"


def timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    """With the processor time that it took, here and in the shell's worker processes."""
    before_s, started = workers_s(), time.process_time()
    result, own_s = work(), time.process_time() - started
    return result, own_s + sum(spent_s - before_s.get(worker, 0.0) for worker, spent_s in workers_s().items())


def workers_s() -> dict[workers.Worker, float]:
    """The processor time of each so far. Only Linux has a clock for that, numbered after the process."""
    alive = workers._ALL if sys.platform == "linux" else ()
    return {each: time.clock_gettime(~each.process.pid << 3 | 2) for each in alive}


def baseline_s(seed: int) -> float:
    episode = Episode(_MEDIUM, seed)
    action = {"action_type": "check_metrics", "target": episode.briefing.data["services"][1]}
    return timed(lambda: [episode.step(action) for _ in range(10)])[1] / 10


def command_s(episode: Episode, command: str) -> float:
    shown, spent_s = timed(partial(episode.step, {"action_type": "shell", "command": command}))
    if "error" in shown.data or shown.data["exit_status"] or '"status":"error"' in shown.data["stdout"]:
        sys.exit(f"{command} failed: {shown.message}")
    return spent_s


def scoring_s(episode: Episode) -> float:
    """Of an episode whose incident has just been repaired, which is the case that takes longest."""
    assert isinstance(episode._game, RawGame)
    incident = episode._game._incident
    command_s(episode, incident.repairs[0])
    declaration = {"action_type": "declare_rca", "target": str(incident.causes[0].answers[0].name)}
    return timed(partial(episode.step, declaration))[1]


def subject_in(episode: Episode, turn: int) -> dict[str, object]:
    """The names of a Deployment's running pod, from the cluster itself so that no command comes first."""
    cluster = episode._game.cluster
    runs = [
        run
        for run in cluster.runs.values()
        if run.component and run.component is not cluster.ingress and run.ready and run.is_active
        if "pod-template-hash" in run.pod["metadata"]["labels"] and cluster.machines[run.node].runs("kubelet")
    ]
    run = runs[7 * turn % len(runs)]
    assert run.component
    return {"namespace": run.key[0], "pod": run.key[1], "name": run.component.name, "turn": turn}


def round_s(episode: Episode, turn: int) -> Iterator[tuple[str, float]]:
    """Each command once, by its label. The reads take turns to come first."""
    reads, first = [*READS], turn % len(READS)
    for label in (*reads[first:], *reads[:first], *WRITES):
        if label != "rollout undo":  # It undoes the patch.
            subject = subject_in(episode, turn)
        yield label, command_s(episode, COMMANDS[label].format_map(subject))


def resets() -> Iterator[Figure]:
    for arguments in (_SANDBOX, _INCIDENTS):
        Episode(arguments, ROUNDS)  # A process reads its catalog and builds each system once.
        ratios = [timed(partial(Episode, arguments, seed))[1] / baseline_s(seed) for seed in range(ROUNDS)]
        yield Figure(f"reset of {arguments.task_id}", ratios, RESET_LIMIT)
    ratios = [scoring_s(Episode(_INCIDENTS, seed)) / baseline_s(seed) for seed in range(ROUNDS // 3)]
    yield Figure("final scoring", ratios)


def commands() -> Iterator[Figure]:
    """Each is run once in each incident, so that no cache is warmer than it would be in play."""
    ratios: dict[str, list[float]] = {label: [] for label in COMMANDS}
    for seed in range(ROUNDS + 1):
        spent_s = dict(round_s(Episode(_INCIDENTS, seed), seed))
        beside_s = baseline_s(seed)
        for label in COMMANDS if seed else ():  # The first round imports what the commands need.
            ratios[label].append(spent_s[label] / beside_s)
    return (Figure(label, own, COMMAND_LIMIT) for label, own in ratios.items())


def services() -> Iterator[Figure]:
    """On generated systems, with one fault that has a place in each."""
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "topologies").mkdir()
        for size in SIZES:
            written = generate_topology(0, size).model_dump(mode="json", include={"services"})
            Path(folder, f"topologies/system-{size}.yaml").write_text(
                yaml.safe_dump(written, sort_keys=False)
            )
        costs = [_costs_per_service(Path(folder), size) for size in SIZES]
    for label in costs[0]:
        for size, own in zip(SIZES, costs, strict=True):
            yield Figure(f"{label}, for each of {size} services", own[label])
        *smaller, largest = (statistics.median(own[label]) for own in costs)
        yield Figure(f"{label}, its growth", [largest / min(smaller)], GROWTH_LIMIT)


def _costs_per_service(folder: Path, size: int) -> dict[str, list[float]]:
    narrowing = {"topology": f"system-{size}", "faults": ("wrong_target_port",), "catalog": folder}
    arguments = Arguments(task_id="kubernetes", interface="shell", **narrowing)
    Episode(arguments, GROWTH_ROUNDS)
    costs: dict[str, list[float]] = {"reset": [], "nine commands": [], "final scoring": []}
    for seed in range(GROWTH_ROUNDS):
        episode, reset_s = timed(partial(Episode, arguments, seed))
        commands_s = sum(each_s for _, each_s in round_s(episode, seed))
        spent_s = reset_s, commands_s, scoring_s(episode)
        beside_s = statistics.median(map(baseline_s, range(5)))
        for own, each_s in zip(costs.values(), spent_s, strict=True):
            own.append(each_s / beside_s / size)
    return costs


def steps() -> Iterator[Figure]:
    """The commands in turn in the sandbox, so that two steps in nine start a rollout."""
    early, late, compared = [], [], ROUNDS_COMPARED * len(COMMANDS)
    for seed in range(GROWTH_ROUNDS):
        episode, ratios = Episode(_SANDBOX, seed), []
        for turn in range((STEPS - 1) // len(COMMANDS)):  # An episode's last step is its scoring.
            beside_s = baseline_s(turn % ROUNDS_COMPARED)  # Both ends are held to the same episodes.
            ratios += [spent_s / beside_s for _, spent_s in round_s(episode, turn)]
        early.append(statistics.mean(ratios[:compared]))
        late.append(statistics.mean(ratios[-compared:]))
    yield Figure(f"a step, in the first {compared} of {STEPS}", early)
    yield Figure(f"a step, in the last {compared}", late)
    yield Figure("a step, its growth", [b / a for a, b in zip(early, late, strict=True)], GROWTH_LIMIT)


def main() -> None:
    parts = {part.__name__: part for part in (resets, commands, services, steps)}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"there is no part {', '.join(sorted(unknown))}: choose from {', '.join(parts)}")
    baseline_s(0)
    print(f"{'In check_metrics steps':44}{'median':>10}{'mean':>10}{'limit':>8}")
    missed = False
    for name in sys.argv[1:] or parts:
        for figure in parts[name]():
            print(figure, flush=True)
            missed |= figure.is_missed
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
