import pytest

from incident_env import InputError, task_ids
from incident_env.catalog.loader import Catalog
from tests.fixtures.worlds import TASK

TOPOLOGY = """\
services:
  web:
    kind: gateway
    runtime: nginx
    operations:
      GET /: {rate: 50, calls: [api]}
  api:
    runtime: go
    operations:
      list: {cpu_ms: 5}
"""


@pytest.fixture
def shop(write_catalog):
    return lambda topology=TOPOLOGY, task=TASK: write_catalog(
        {"topologies/shop.yaml": topology, "tasks/spin.yml": task}
    )


def test_a_users_task_on_a_users_topology_plays(shop, script):
    lines = ("check_metrics api", "read_logs api", "restart_service api", "declare_rca api")
    assert script("spin", *lines, catalog=shop())[0].result.score == 1


def test_task_ids_adds_a_users_tasks_to_those_that_ship(shop):
    assert {"easy", "task_cpu_spike"} <= set(task_ids())
    assert set(task_ids(str(shop()))) - set(task_ids()) == {"spin"}


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TOPOLOGY.encode(),
        TOPOLOGY.replace("\n", "\r\n").encode("utf-16"),
        ("# caf\u00e9\n---\n\n" + TOPOLOGY.replace("\n", "  \r\n\r\n")).encode("cp1252"),
        TOPOLOGY.replace("services", "Services").replace("gateway", "Gateway").replace("api", "API"),
        TOPOLOGY.replace("cpu_ms: 5", "CPU-ms: '5'") + "format: 1\nname: Shop\n",
        "```yaml\r\n" + TOPOLOGY.replace(" ", "\xa0") + "```\r\n",
    ],
    ids=["bom", "utf16", "cp1252", "case", "separators", "copied from a page"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(shop, saved):
    clean = Catalog(shop()).topology("shop")
    assert Catalog(shop(saved)).topology("shop") == clean


BOMB = "a0: &a0 [x, x, x, x, x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 1200))


@pytest.mark.parametrize(
    ("topology", "complaint"),
    [
        (TOPOLOGY.replace("[api]", "[apii]"), r"shop.yaml:6: unknown service 'apii': did you mean 'api'"),
        (
            TOPOLOGY.replace("cpu_ms: 5", "cpu_ms: -5"),
            r"shop.yaml:10: .*cpu_ms: Input should be greater than 0",
        ),
        (TOPOLOGY.replace("cpu_ms: 5", "cpu_ms: .nan"), r"shop.yaml:10: .*cpu_ms"),
        (
            TOPOLOGY.replace("runtime: go", "runtime: go\n    replcas: 2"),
            r"shop.yaml:9: .*replcas: unknown field",
        ),
        (TOPOLOGY.replace("runtime: go", "runtime: cobol"), r"shop.yaml:8: unknown runtime 'cobol'"),
        (
            TOPOLOGY.replace("cpu_ms: 5", "calls: [web]"),
            r"calls form a cycle: web \(GET /\) -> api \(list\) -> web",
        ),
        (TOPOLOGY.replace("  api:", "  WEB:"), r"shop.yaml:7: 'WEB' is said twice"),
        (TOPOLOGY.replace("    runtime: go", "\truntime: go"), r"shop.yaml:8: .*not tabs"),
        (TOPOLOGY.replace("rate: 50", "rate: 0"), r"no operation has a rate"),
        (TOPOLOGY + "format: 2\n", r"shop.yaml:11: this release reads format 1"),
        (TOPOLOGY.replace("runtime: go", "runtime: c++"), r"shop.yaml:8: .*runtime: a name has up to 63 of"),
        ("", r"shop.yaml: empty"),
        ("- a list", r"expected lines of key: value"),
        (b"\x00\x01", r"not YAML"),
        ("a: " + "[" * 100 + "]" * 100, r"levels deep"),
        ("a: " + "[" * 100_000, r"levels deep|nesting depth"),
        (BOMB, r"values long"),
        (CHAIN, r"levels deep"),
        ("services: &all [{web: *all}]", r"shop.yaml:1: \*all is inside the value that it names"),
        (TOPOLOGY.replace("ms: 5", "ms: !!bool x"), r"shop.yaml:10: 'x' is not a valid bool"),
        (TOPOLOGY.replace("ms: 5", "ms: !!int ''"), r"shop.yaml:10: '' is not a valid int"),
        (TOPOLOGY.replace("ms: 5", "ms: !!timestamp x"), r"shop.yaml:10: 'x' is not a valid timestamp"),
        (TOPOLOGY.replace("ms: 5", "ms: 2024-13-01"), r"shop.yaml:10: '2024-13-01' is not a valid timest"),
        (TOPOLOGY.replace("ms: 5", "ms: 0x" + "f" * 5000), r"shop.yaml:10: .*cpu_ms"),
        ("#" * 5_000_000, r"at most 4,000,000 bytes"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else None,
)
def test_a_bad_topology_is_refused_with_its_file_line_and_cause(shop, topology, complaint):
    with pytest.raises(InputError, match=complaint):
        Catalog(shop(topology)).task("spin")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("service: api", "service: db", r"spin.yml:6: unknown service 'db'"),
        ("cpu_spike", "cpu_spik", r"spin.yml:6: unknown fault type 'cpu_spik': did you mean"),
        ("cpu_spike", "deadlock", r"spin.yml:6: deadlock cannot strike a service"),
        ("cpu_spike", "crash_loop", r"spin.yml:6: crash_loop has no seat 'process'"),
        ("process", "process, levers: {warp: 1}", r"spin.yml:6: .*unknown lever 'warp'"),
        ("max_steps: 10", "max_steps: 10\nMax-Steps: 3", r"spin.yml:4: 'Max-Steps' is said twice"),
        ("family: classic\n", "", r"spin.yml:1: a task needs a family: cicd, classic, kafka"),
        ("process", "process, confirm_by_query: true", r"spin.yml:6: no query can confirm cpu_spike"),
        (
            TASK[TASK.index("topology") :],
            "recipe: {topologies: [shop], faults: [cpu_spik]}",
            r"spin.yml:4: unknown fa",
        ),
        (TASK[TASK.index("causes") :], "", r"either a topology and causes, or a recipe"),
        ("topology: shop", "topology: mall", r"spin.yml:4: unknown topology 'mall'"),
    ],
)
def test_so_is_a_bad_task(shop, old, new, complaint):
    with pytest.raises(InputError, match=complaint):
        Catalog(shop(task=TASK.replace(old, new))).task("spin")


def test_a_cause_that_hurts_nobody_is_refused(shop, script):
    with pytest.raises(InputError, match="hurt no user"):
        script("spin", catalog=shop(task=TASK.replace("process", "process, levers: {cpu_work: 0.1}")))


def test_a_shipped_name_cannot_be_taken(write_catalog):
    with pytest.raises(InputError, match="'classic' is already defined"):
        Catalog(write_catalog({"topologies/classic.yaml": TOPOLOGY}))


def test_a_wording_can_reach_nothing_but_its_fields(write_catalog):
    runtime = {"line": "{message}", "wordings": {"request": ["INFO {service.__class__}"]}}
    with pytest.raises(InputError, match="unknown placeholder"):
        Catalog(write_catalog({"runtimes/mine.yaml": runtime})).runtime("mine")


def test_the_digest_follows_content_and_not_spelling(shop):
    digest = Catalog(shop()).digest()
    assert Catalog(shop("# a remark\n" + TOPOLOGY.replace("\n", "\r\n"))).digest() == digest
    assert Catalog(shop(TOPOLOGY.replace("50", "60"))).digest() != digest


def test_a_suite_interleaves_its_tasks(write_catalog):
    catalog = Catalog(write_catalog({"suites/mix.yaml": {"tasks": {"task_expert": 4, "task_cpu_spike": 2}}}))
    order = [(task.removeprefix("task_"), seed) for task, seed in catalog.suite("mix").episodes()]
    assert order == [
        ("expert", 0),
        ("cpu_spike", 0),
        ("expert", 1),
        ("expert", 2),
        ("cpu_spike", 1),
        ("expert", 3),
    ]
