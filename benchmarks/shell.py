"""What typical commands cost, as a ratio to a `check_metrics` step in the same run.

python benchmarks/shell.py
"""

import statistics
import sys
import time
from typing import Any

from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode

TARGET = 20
ROUNDS = 40
STEPS = 5  # of each kind in a round: an agent's few, so that no cache is warmer than it would be in play

_ARGUMENTS = Arguments(task_id="medium", topology="sock-shop", interface="shell")
_BASELINE = {"action_type": "check_metrics", "target": "catalogue"}
_OPENING = {"action_type": "shell", "command": "true"}
_QUERY = "curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode 'query={}'".format
COMMANDS = {
    "get pods": "kubectl get pods -n sock-shop",
    "get pods | grep": "kubectl get pods -A | grep catalogue",
    "get deployments": "kubectl get deployments -n sock-shop",
    "get -o yaml": "kubectl get deployment catalogue -n sock-shop -o yaml",
    "get events": "kubectl get events -n sock-shop",
    "describe deployment": "kubectl describe deployment catalogue -n sock-shop",
    "describe pod": "kubectl describe pod -l name=catalogue -n sock-shop",
    "logs | grep | tail": "kubectl logs deployment/catalogue -n sock-shop | grep -i error | tail -5",
    "exec env": "kubectl exec deployment/catalogue -n sock-shop -- env",
    "top | sort | head": "kubectl top pods -n sock-shop | sort -k2 -rn | head -5",
    "rollout history": "kubectl rollout history deployment/catalogue -n sock-shop",
    "rollout restart": "kubectl rollout restart deployment/catalogue -n sock-shop",
    "curl metric names": "curl -s $PROMETHEUS_URL/api/v1/label/__name__/values",
    "curl rate": _QUERY('sum(rate(request_duration_seconds_count{job="sock-shop/catalogue"}[5m]))'),
    "curl quantile": _QUERY(
        "histogram_quantile(0.95, sum by (le) "
        '(rate(request_duration_seconds_bucket{job="sock-shop/catalogue"}[5m])))'
    ),
    "curl topk": _QUERY("topk(3, sum by (job) (rate(request_duration_seconds_count[1m])))"),
}


def _has_failed(data: dict[str, Any]) -> bool:
    """Neither a pipe's status nor curl's tells of an error before it."""
    complaints = data.get("stderr", "").lower() + data.get("stdout", "")[:20]
    return "error" in data or bool(data.get("exit_status")) or "error" in complaints


def step_s(action: dict[str, str], seed: int) -> float:
    """By the real clock, since the interpreter's time is spent in another process."""
    episode = Episode(_ARGUMENTS, seed)
    if action is not _BASELINE:  # An episode founds its cluster once, which `main` times apart.
        episode.step(_OPENING)
    started = time.perf_counter()
    shown = [episode.step(action) for _ in range(STEPS)]
    spent_s = time.perf_counter() - started
    if failed := [step.message for step in shown if _has_failed(step.data)]:
        sys.exit(f"{action} failed: {failed[0]}")
    return spent_s / STEPS


def opening_s(seed: int) -> float:
    episode = Episode(_ARGUMENTS, seed)
    started = time.perf_counter()
    episode.step(_OPENING)
    return time.perf_counter() - started


def main() -> None:
    print(
        f"Medians of {ROUNDS} incidents on Sock Shop, each beside its own baseline. The target is {TARGET} x."
    )
    ratios = []
    for label, command in COMMANDS.items():
        action = {"action_type": "shell", "command": command}
        pairs = [(step_s(action, seed), step_s(_BASELINE, seed)) for seed in range(ROUNDS)]
        ours_s, baseline_s = map(statistics.median, zip(*pairs, strict=True))
        ratios.append(statistics.median(spent_s / beside_s for spent_s, beside_s in pairs))
        times = f"{1e6 * ours_s:6,.0f} us, check_metrics {1e6 * baseline_s:4.0f} us"
        print(f"  {label:20}{times}: {ratios[-1]:5.1f} x{' over' if ratios[-1] >= TARGET else ''}")
    first = statistics.median(opening_s(seed) / step_s(_BASELINE, seed) for seed in range(ROUNDS))
    print(f"The first command of an episode, which founds its cluster: {first:,.0f} x")
    print(f"The median command: {statistics.median(ratios):.1f} x")


if __name__ == "__main__":
    main()
