import re
from pathlib import Path

from incident_env.catalog.loader import open_catalog
from incident_env.catalog.mechanism import Seat

DOCS = Path(__file__).parents[2] / "docs"


def test_the_example_in_the_docs_plays(write_catalog, script):
    files = re.findall(r"`mine/(\S+)`:\n\n```yaml\n(.*?)```", (DOCS / "catalogue.md").read_text(), re.DOTALL)
    lines = ("check_metrics posts", "read_logs posts", "rollback_deployment posts", "declare_rca posts")
    assert script("leaky_posts", *lines, catalog=write_catalog(dict(files)))[0].result.score == 1


def test_the_table_of_classic_tasks_is_true():
    rows = {
        row.split("`")[1]: row for row in (DOCS / "environment.md").read_text().splitlines() if "| `" in row
    }
    catalog = open_catalog()
    for task in map(catalog.task, catalog.suite("classic").tasks):
        assert f"| {task.max_steps} |" in rows[task.id]
        for cause in task.causes:
            assert f"{cause.service}, `{cause.fault_type}`" in rows[task.id]
            assert ("restart" if cause.seat == Seat.PROCESS else "rollback") in rows[task.id]
