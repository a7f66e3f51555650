"""Whatever a file holds, it is read or refused with an `InputError`, which a command prints as one line."""

from contextlib import suppress
from importlib import resources

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from incident_env.aiops.plans import Schedule, load_plan
from incident_env.aiops.reading.sheets import batches
from incident_env.catalog.importing.call_list import read_call_lists
from incident_env.catalog.importing.draft import draft
from incident_env.catalog.importing.manifests import read_manifests
from incident_env.catalog.loader import FOLDERS, Catalog
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.trajectories import line_of, read_records
from incident_env.errors import InputError
from incident_env.knowledge.reviewed import read_reviewed
from incident_env.knowledge.skill import parse_skill, skill_text
from tests.fuzz.mutations import fuzzing, mutants, yaml_mutants

pytestmark = pytest.mark.filterwarnings(
    "ignore::incident_env.aiops.plans.PlanWarning", "ignore::incident_env.aiops.DatasetWarning"
)

SHIPPED = resources.files("incident_tasks")
PLAN = """\
topology: sock-shop
duration: 2h
seed: 3
faults:
  - {target: carts, start: 10m, duration: 5m, behaviors: {cpu_stress: {load: 50}}}
  - {target: orders, start: 30m, duration: 90s, behaviors: {network_delay: {latency: 90ms}}}
  - {target: user, start: 1h, duration: 2m, behaviors: {memory_stress: {size: 32MB}, pod_failure: {}}}
"""
SELECTOR = "mode: fixed, value: '1', selector: {namespaces: [default], labelSelectors: {app: cartservice}}"
CHAOS = [
    f"apiVersion: chaos-mesh.org/v1alpha1\nkind: {kind}\nmetadata: {{name: x}}\nspec: {{{spec}}}\n"
    for kind, spec in {
        "NetworkChaos": f"{SELECTOR}, action: delay, delay: {{latency: 90ms}}, duration: 1m30s",
        "StressChaos": f"{SELECTOR}, stressors: {{cpu: {{load: 50, workers: 2}}, memory: {{size: 32MB}}}}",
        "TimeChaos": f"{SELECTOR}, timeOffset: -10m, duration: 1m",
        "Schedule": "schedule: '*/20 * * * *', type: PodChaos, "
        f"podChaos: {{{SELECTOR}, action: pod-failure, duration: 1m}}",
        "Workflow": "entry: a, templates: [{name: a, templateType: Serial, deadline: 9m, children: [b, c]}, "
        "{name: b, templateType: Suspend, deadline: 1m}, "
        f"{{name: c, templateType: PodChaos, deadline: 1m, podChaos: {{{SELECTOR}, action: pod-failure}}}}]",
    }.items()
]
MANIFESTS = """\
kind: List
items:
  - kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: "node:22", resources: {limits: {cpu: 300m, memory: 1Gi}}}]}
  - {kind: Service, metadata: {name: shop}, spec: {selector: {app: web}}}
---
kind: StatefulSet
metadata: {name: db}
spec: {template: {spec: {containers: [{name: db, image: mongo, resources: {limits: {cpu: 2}}}]}}}
---
kind: Deployment
metadata: {name: mail, namespace: shop}
spec:
  template:
    spec:
      containers:
        - image: mail:1
          args: [--db=db.shop:27017]
          ports: [{containerPort: 25}]
          envFrom: [{secretRef: {name: mail}}]
          env: [{name: A, valueFrom: {secretKeyRef: {name: mail, key: URL}}}, {name: B, value: $(A)}]
          readinessProbe: {httpGet: {path: /ready}, periodSeconds: 5}
---
{kind: Secret, metadata: {name: mail}, data: {URL: aHR0cDovL3Nob3A=}, stringData: {HOST: db}}
"""
COMPOSE = """\
services:
  shop:
    image: "node:${TAG:-22}"
    ports: ["80:8080/tcp", {target: 81}]
    environment: [DB_URL=mongodb://a:b@db:27017/x, KAFKA_BROKERS]
    deploy: {replicas: 2, resources: {limits: {cpus: "0.5", memory: 1g}}}
    networks: {back: {aliases: [web]}}
  db: {build: ., mem_limit: 512m, env_file: [{path: db.env}], depends_on: {cache: {}}, command: --a b}
"""
CALLS = ["caller,callee\nshop,db\nshop,cache\n", 'sep=;\r\n"shop";db.shop.svc:80\r\n']
SHEETS = [
    "time,name,value\n1711036805,web,1.5\n",
    'Time; Name; Value\r\n2024-03-21 16:00:05; "a"; 1.234,5\r\n',
]
SKILL = "---\nformat: 1\nname: restart\ndescription: Restart a service.\ntags: [a, b]\n---\n\nDo it.\n"
VALUES = """\
knowledge:
  environment: One shop.
  extraSkills:
    restart: "---\\ndescription: Restart a service.\\n---\\nDo it."
"""


def shipped(folder):
    return [path.read_text() for path in sorted((SHIPPED / folder).iterdir())]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")

    def save(name, text):
        (folder / name).write_bytes(text.encode())
        return folder / name

    return save


def read_entry(sort, path):
    catalog = Catalog()
    return catalog.read(sort, catalog.add(sort, path))


def read_plan(path):
    return Schedule(load_plan(path)).injections


def read_system(manifests, calls):
    return draft(read_manifests([manifests]), read_call_lists([calls])).text()


def read_sheet(path):
    return [
        (each.times_s("time"), each.names("name"), each.numbers("value")) for each in batches(path, ["time"])
    ]


def test_the_samples_are_good(saved):
    assert all(read_plan(saved("plan.yaml", text)) for text in [PLAN, *CHAOS])
    assert all(read_system(saved("k8s.yaml", MANIFESTS), saved("calls.csv", text)) for text in CALLS)
    assert read_system(saved("compose.yaml", COMPOSE), saved("calls.csv", CALLS[0]))
    assert all(read_sheet(saved("sheet.csv", text)) for text in SHEETS)
    assert parse_skill("restart", SKILL, "", pytest.fail).details
    assert read_reviewed([], [saved("values.yaml", VALUES)], pytest.fail).skills


@pytest.mark.parametrize("folder", [name for name in FOLDERS if (SHIPPED / name).is_dir()])
def test_catalogue_files(saved, folder):
    @fuzzing(1)
    @given(yaml_mutants(shipped(folder)))
    def check(text):
        with suppress(InputError):
            read_entry(FOLDERS[folder], saved("mine.yaml", text))

    check()


@fuzzing(3)
@given(yaml_mutants([PLAN, *CHAOS]))
def test_plans_and_chaos_mesh_manifests(saved, text):
    with suppress(InputError):
        read_plan(saved("plan.yaml", text))


@fuzzing(2)
@given(
    st.tuples(yaml_mutants([MANIFESTS, COMPOSE]), st.just(CALLS[0]))
    | st.tuples(st.just(MANIFESTS), mutants(CALLS))
)
def test_kubernetes_manifests_and_lists_of_calls(saved, texts):
    with suppress(InputError):
        read_system(*map(saved, ("k8s.yaml", "calls.csv"), texts))


@fuzzing(1)
@given(mutants(SHEETS, ',;"\t|.'))
def test_sheets(saved, text):
    with suppress(InputError):
        read_sheet(saved("sheet.csv", text))


@fuzzing(2)
@given(yaml_mutants([SKILL]))
@example(SKILL.replace("format: 1", "format: 0x" + "f" * 4000))
def test_skills(text):
    with suppress(InputError):
        skill_text(parse_skill("restart", text, "", lambda warning: None))


@fuzzing(1)
@given(yaml_mutants([VALUES]))
def test_helm_values(saved, text):
    with suppress(InputError):
        read_reviewed([], [saved("values.yaml", text)], lambda warning: None)


def test_trajectory_files(saved):
    episode = Episode(Arguments(), seed=0)
    episode.step({"action_type": "declare_rca", "target": "none"})

    @fuzzing(1)
    @given(mutants([line_of(episode.record("fuzzed")).decode()], ["null", "[]", "{}", "\\ud800", "[" * 50]))
    def check(text):
        with suppress(InputError):
            list(read_records(saved("trajectories.jsonl", text)))

    check()
