import re
from pathlib import Path

from benchmarks import duds
from incident_env.catalog.conditions import Condition
from incident_env.catalog.loader import open_catalog
from incident_env.catalog.page import catalogue_page
from incident_env.episode.actions import Action
from incident_env.episode.arguments import Arguments
from incident_env.episode.sandbox import Sandbox
from incident_env.telemetry.alerts import alerts
from incident_env.views.health import health
from tests.fixtures.worlds import conditions_of

DOCS = Path(__file__).parents[2] / "docs"


FILES = dict(
    re.findall(r"`mine/(\S+)`:\n\n```yaml\n(.*?)```", (DOCS / "catalogue.md").read_text(), re.DOTALL)
)


def test_a_new_fault_is_one_file(write_catalog, script):
    folder = write_catalog({"faults/slow_dns.yaml": FILES["faults/slow_dns.yaml"].replace("'", "\u2019")})
    narrowed = {"catalog": folder, "faults": ("slow_dns",)}
    episode, _ = script("medium", "declare_rca none", **narrowed)
    assert "slow_dns" in episode.briefing.data["fault_types"]
    name = episode.result.causes[0].service
    lines = (f"{action} {name}" for action in ("check_metrics", "list_changes", "revert_config"))
    assert script("medium", *lines, f"declare_rca {name} slow_dns", **narrowed)[0].result.score == 1


def test_the_example_in_the_docs_plays(write_catalog, script):
    lines = ("check_metrics posts", "read_logs posts", "rollback_deployment posts", "declare_rca posts")
    assert script("leaky_posts", *lines, catalog=write_catalog(FILES))[0].result.score == 1


def test_the_catalogue_page_is_current():
    committed = (DOCS / "tasks.md").read_text(encoding="utf-8")
    assert committed == catalogue_page(open_catalog()), (
        "run: python -m incident_env.catalog.page > docs/tasks.md"
    )


def test_a_noisy_neighbour_is_one_file(write_catalog):
    folder = write_catalog({"faults/noisy_neighbour.yaml": FILES["faults/noisy_neighbour.yaml"]})
    arguments = Arguments(task_id="medium", catalog=folder, faults=("noisy_neighbour",))
    for seed in range(4):
        assert not list(duds.flaws(arguments, seed))
        incident = duds.incident_of(arguments, seed)
        (cause,), sandbox = incident.causes, Sandbox(incident.simulation)

        def nodes(component):
            return {pod["node"] for pod in health(sandbox.scene, component)["pods"]}  # noqa: B023

        assert nodes(cause.service) == nodes(cause.peer)
        assert Condition.CPU_CONTENTION in conditions_of(sandbox.scene, cause.peer)
        for action in (Action("failover", cause.peer.name), Action("wait"), Action("wait")):
            sandbox.play(action)
        assert nodes(cause.service).isdisjoint(nodes(cause.peer))
        assert not alerts(sandbox.scene)
