"""What queries to the monitoring cost, in CPU time and as a ratio to a `check_metrics` step in the same run.

python benchmarks/monitoring.py
"""

import gc
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode

import yaml

from incident_env import pacing
from incident_env.backends.registry import BACKENDS
from incident_env.backends.web import Request
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.raw_game import RawGame
from incident_env.incidents.systems.generator import generate_topology
from incident_env.kube.cluster import Cluster
from incident_env.kube.visit import Visit

ROUNDS = 5
SERVICES = 150

Query = tuple[str, str, dict[str, str]]  # a back end, a path and its parameters

_ALL = '{namespace=~".+"}'


def logs(query: str, **parameters: str) -> Query:
    return "loki", "/loki/api/v1/query_range", {"query": query, **parameters}


def count(query: str) -> Query:
    return "loki", "/loki/api/v1/query", {"query": query}


def traces(service: str, **parameters: str) -> Query:
    return "jaeger", "/api/traces", {"service": service, **parameters}


TYPICAL = {
    "a service's last 100 lines": logs('{app="catalogue"}'),
    "a service's errors of the last hour": logs('{app="catalogue"} |= "ERROR"'),
    "errors by pod, 5 minutes": count(f'sum by (pod) (count_over_time({_ALL} |~ "(?i)error" [5m]))'),
    "15 minutes of one pod": logs('{app="payment"}', since="15m", limit="5000"),
    "an hour of one pod": logs('{app="payment"}', since="1h", limit="5000"),
    "4 hours of one pod": logs('{app="payment"}', since="4h", limit="5000"),
    "5 traces": traces("catalogue", limit="5"),
    "the alerts": ("alertmanager", "/api/v2/alerts", {}),
}


def of_a_large_system(gateway: str) -> dict[str, Query]:
    return {
        "errors by pod, 5 minutes": TYPICAL["errors by pod, 5 minutes"],
        "errors by pod, an hour": count(f'sum by (pod) (count_over_time({_ALL} |~ "(?i)error" [1h]))'),
        "Prometheus's labels": ("prometheus", "/api/v1/labels", {}),
        "20 traces": traces(gateway, limit="20"),
        "heavy: every line of a day": count(f"sum(count_over_time({_ALL}[1d]))"),
        "heavy: a vain search of 2 days": logs(f'{_ALL} |~ "[0-9].{{30}}x$"', since="2d"),
        "heavy: parsing all lines": logs(f"{_ALL} | logfmt | status = 999", since="2d"),
        "heavy: a series for each line": count(f"count_over_time({_ALL} | logfmt [10m])"),
        "heavy: a vain search of traces": traces(gateway, minDuration="1h", lookback="2d"),
        "heavy: all traces": traces(gateway, limit="100000"),
    }


def cluster_of(**arguments: object) -> Cluster:
    game = Episode(Arguments(task_id="sandbox", **arguments), 0)._game
    assert isinstance(game, RawGame)
    return game.cluster


def baseline_s() -> float:
    episode = Episode(Arguments(task_id="medium", topology="sock-shop"), 0)
    started = time.process_time()
    for _ in range(5):
        episode.step({"action_type": "check_metrics", "target": "catalogue"})
    return (time.process_time() - started) / 5


def report(cluster: Cluster, label: str, query: Query) -> None:
    (backend, path, parameters), rounds = query, []
    marks: list[float] = []
    pacing.PAUSE.set(lambda: marks.append(time.process_time()))
    for _ in range(ROUNDS):
        marks[:] = [time.process_time()]
        response = BACKENDS[backend].answer(Visit(cluster), Request("GET", path, urlencode(parameters)))
        marks.append(time.process_time())
        spent_s, longest_s = marks[-1] - marks[0], max(after - before for before, after in pairwise(marks))
        rounds.append((spent_s, spent_s / baseline_s(), longest_s))
    spent_s, ratio, longest_s = map(statistics.median, zip(*rounds, strict=True))
    figures = f"{1000 * spent_s:7.1f} ms {ratio:7,.0f} x, {1000 * longest_s:3.0f} ms without giving way"
    print(f"  {label:38}{figures}; {response.status}, {len(response.body):,} characters")


def main() -> None:
    print(f"Medians of {ROUNDS}. On Sock Shop:")
    cluster = cluster_of(topology="sock-shop")
    for label, query in TYPICAL.items():
        report(cluster, label, query)
    gc.freeze()  # as the server does once it has warmed up
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "topologies").mkdir()
        written = generate_topology(0, SERVICES).model_dump(mode="json", include={"services"})
        Path(folder, "topologies/large.yaml").write_text(yaml.safe_dump(written, sort_keys=False))
        cluster = cluster_of(topology="large", catalog=Path(folder))
    print(f"On {SERVICES} services, with {len(cluster.runs)} pods:")
    for label, query in of_a_large_system(cluster.scene.system.entries[0].component.name).items():
        report(cluster, label, query)


if __name__ == "__main__":
    main()
