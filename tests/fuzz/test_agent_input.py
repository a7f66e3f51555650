"""Whatever an agent sends, it gets an answer."""

import json
import shlex
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import given

from incident_env.backends.kubernetes.protobuf import read_protobuf
from incident_env.episode.arguments import Arguments
from incident_env.episode.episode import Episode
from incident_env.episode.json_text import read_json
from incident_env.kube.api.documents import read_documents
from incident_env.kube.api.status import ApiError
from incident_env.server.reading import read_line
from incident_env.server.refusal import Refusal
from tests.fuzz.mutations import fuzzing, mutants, yaml_mutants

SIGNS = [*"|&;<>()[]{}'\"\\$`#*^,.:=-+?@%!~/", "\ud800"]
TEXT = "echo -e 'b 2 x,y\\na 10 z\\n\\na 10 z' | "
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes, labels: {a: b}}\ndata: {key: value}\n"
QUERY = "curl -sG $PROMETHEUS_URL/api/v1/query --data-urlencode "
GET = "kubectl -n shop get "

# Each is a command with a hole, and good ways to fill it. A hole in quotes takes any text as one word.
LANGUAGES = {
    "bash": (
        "{}",
        [
            "A='x  y'; export B=$A; echo \"${A}\" $B $'\\x41\\u00e9\\101' $? 2>&1 && echo -n a || echo b # c",
            'cat <<-EOF |& grep -n .\n\ta "b" \\$c $A\n\tEOF\ncat <<< d >/dev/null; sleep 0.5',
        ],
    ),
    "filters": (
        TEXT + "{}",
        [
            "grep -inw -A1 -B 2 -m3 -e a | sort -t, -k2,3nr -k1 | uniq -c",
            "cut -d, -f1-2,3- | cut -c-5 | head -n -1 | tail -n +2 | head -c 9 | wc -lw",
            "sort -k2 -g | sort -k2 -h | sort -n | tail -1",
        ],
    ),
    "basic patterns": (TEXT + "grep -o {quoted}", [r"^\(a\|b\)\{1,2\} [[:digit:]a-f ]*\<z\>$", r"[^]a]\+\w"]),
    "extended patterns": (TEXT + "grep -oiE {quoted}", [r"^(a|b){1,2} [[:digit:]a-f]+\b.?(z)*$"]),
    "curl": (
        "curl {}",
        [
            "-sS -m 5 -H 'Accept: a/b' -w '%{http_code}\\n' -d query=up 'http://prometheus:9090/api/v1/query'",
            "-i 'localhost:9090/api/v1/{labels,series}?limit=[01-3:2]&x=[a-b]' --url-query 'match[]=up'",
        ],
    ),
    "PromQL": (
        QUERY + "query={quoted}",
        [
            'topk(3, sum by (job) (rate(process_cpu_seconds_total{job=~"a.+"}[5m] offset 1m))) > bool 0.5',
            'label_replace(max_over_time(up[3m:20s] @ 1700000000), "a", "$1", "pod", "(.*)") or vector(1)',
            "histogram_quantile(0.9, up) / on (pod) group_left (job) round(clamp(up, 0, 2), 5) ^ 2 % 3",
            'count_values("a", predict_linear(up[1m], 60)) unless ceil(quantile(0.5, up) * 1)',
        ],
    ),
    "Prometheus's parameters": (
        "curl -sg $PROMETHEUS_URL/api/v1/{quoted}",
        [
            "query_range?query=up&start=2024-03-21T16:00:05.5Z&end=1711036900&step=1m30s&limit=2",
            "label/pod/values?match[]=up&start=1&limit=2",
        ],
    ),
    "JSONPath": (
        GET + "deploy -o jsonpath={quoted}",
        [
            '{range .items[0:3:2]}{.metadata.name}{"\\n"}{end}',
            "{.items[?(@.spec.replicas>=2)].metadata['name','uid']} {.items[-1]..image}",
        ],
    ),
    "selectors": (GET + "pods -l {quoted}", ["app in (a, auth-service),!x,tier!=web,app=auth-service"]),
    "kubectl's flags": (
        "kubectl -n shop {}",
        [
            "logs deploy/auth-service --since=5m30s --tail 3 --timestamps",
            "logs deploy/auth-service --since-time=2024-03-21T16:00:05Z",
            "get pods --sort-by=.metadata.name -o 'custom-columns=A:.spec.containers[0].image'",
            "set resources deploy/auth-service --limits=cpu=750m,memory=1.5Gi --dry-run=client",
            "scale deploy/auth-service --replicas=4 --current-replicas 3",
            "rollout history deploy/auth-service --revision=0",
        ],
    ),
    "patches": (
        "kubectl -n shop patch deploy auth-service --type json -p {quoted}",
        ['[{"op": "replace", "path": "/spec/replicas", "value": 4}, {"op": "remove", "path": "/status"}]'],
    ),
}
ACTIONS = [
    '{"action_type": "read_logs", "target": "auth-service"}',
    '{"action_type": "scale_service", "target": "auth-service", "parameters": {"replicas": 3}}',
    '{"action_type": "declare_rca", "target": "auth-service, postgres-db"}',
]
NAMESPACE = b"k8s\0\n\x0f\n\x02v1\x12\tNamespace\x12\x10\n\x0e\n\x04shopZ\x06\n\x01a\x12\x01b"


@pytest.fixture(scope="module")
def shell():
    episode = Episode(Arguments(interface="shell"), seed=0)
    return lambda command: deepcopy(episode).step({"action_type": "shell", "command": command}).data


@pytest.mark.parametrize(("command", "samples"), LANGUAGES.values(), ids=LANGUAGES)
def test_commands(shell, command, samples):
    def answer(text):
        return shell(command.format(text, quoted=shlex.quote(text)))

    @fuzzing(1)
    @given(mutants(samples, SIGNS))
    def check(text):
        assert answer(text).keys() & {"exit_status", "error"}

    assert [answer(sample)["exit_status"] for sample in samples] == [0] * len(samples)
    check()


@fuzzing(2)
@given(yaml_mutants([CONFIG_MAP]))
def test_objects_in_yaml(text):
    with suppress(ApiError):
        json.dumps(read_documents(text), allow_nan=False)


@fuzzing(2)
@given(mutants([NAMESPACE.decode()], [chr(byte) for byte in range(256)]))
def test_objects_in_protocol_buffers(text):
    assert read_protobuf(NAMESPACE)["metadata"] == {"name": "shop", "labels": {"a": "b"}}
    with suppress(ApiError):
        json.dumps(read_protobuf(text.encode("latin-1", "replace")))


@fuzzing(2)
@given(mutants(ACTIONS, SIGNS))
def test_actions_as_messages_replies_and_steps(text):
    with suppress(Refusal):
        read_line(text.encode(errors="replace"), 2**20)
    read_json(f"Let me see.\n```json\n{text}\n```", "action_type")
    assert Episode(Arguments(), seed=0).step(text).step == 1
