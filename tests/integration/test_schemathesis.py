"""Schemathesis finds no request that makes the server fail."""

import json
import os
import subprocess
import sys

import httpx
import pytest

from tests.server.waiting import wait_until

pytestmark = pytest.mark.integration

EXAMPLES = 15  # for each operation
DEPLOYMENTS = "apis/apps/v1/namespaces/shop/deployments"

# The server's own schema leaves out its pages, and the other APIs that lie behind a session's id.
UNLISTED = {
    "/": ({"get"}, ()),
    "/static/{name}": ({"get"}, ()),
    "/k8s/{session_id}/{name}": ({"get", "post", "delete"}, ()),
    "/k8s/{session_id}/api/v1/pods": ({"get"}, ("labelSelector", "fieldSelector", "limit")),
    f"/k8s/{{session_id}}/{DEPLOYMENTS}": ({"post"}, ("dryRun",)),
    f"/k8s/{{session_id}}/{DEPLOYMENTS}/auth-service": ({"put", "patch"}, ()),
    f"/k8s/{{session_id}}/{DEPLOYMENTS}/auth-service/scale": ({"put", "patch"}, ()),
    "/prometheus/{session_id}/api/v1/query": ({"get"}, ("query", "time")),
    "/prometheus/{session_id}/api/v1/query_range": ({"get"}, ("query", "start", "end", "step")),
    "/prometheus/{session_id}/api/v1/series": ({"get"}, ("match[]", "limit")),
}
WORD = {"anyOf": [{"type": "string"}, {"type": "number"}, {"enum": ["up", "rate(up[5m])", "app=web"]}]}
SPEC = {"type": "object", "properties": {"replicas": {}, "template": {}, "selector": {}}}
MANIFEST = {"schema": {"type": "object", "properties": {"spec": SPEC, "metadata": {}, "kind": {}}}}

# Its schema for a plan admits anything, of which next to nothing would get past the first check.
TIME = {"anyOf": [{"enum": ["0s", "5m", "1h"]}, WORD]}
FAULT = {"target": {"enum": ["auth-service", "x"]}, "start": TIME, "duration": TIME, "behaviors": {}}
FAULTS = {"type": "array", "items": {"type": "object", "properties": FAULT, "required": list(FAULT)}}
PLAN = {"topology": {"enum": ["classic"]}, "duration": TIME, "faults": FAULTS}


def unlisted_operation(path, method, queries):
    parameters = [{"name": name, "in": "query", "schema": WORD} for name in queries]
    parameters += [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in ("session_id", "name")
        if f"{{{name}}}" in path
    ]
    operation = {"parameters": parameters, "responses": {"default": {"description": "any"}}}
    media_type = "application/merge-patch+json" if method == "patch" else "application/json"
    body = {"requestBody": {"content": {media_type: MANIFEST}}}
    return operation | body if method in ("post", "put", "patch") else operation


def give_sessions(operation, start):
    """A drawn id would find no session, and no route would get past that."""
    schemas = [each["schema"] for each in operation.get("parameters", ()) if each["name"] == "session_id"]
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schemas += filter(None, [body.get("schema", {}).get("properties", {}).get("session_id")])
    for schema in schemas:
        schema["enum"] = start()


def test_no_request_gets_a_5xx(served, tmp_path):
    playing = []
    with httpx.Client(base_url=served.url, timeout=300, trust_env=False) as http:

        def start():
            playing.append(
                http.post("/reset", json={"interface": "shell", "max_steps": 500}).json()["session_id"]
            )
            return [playing[-1], finished]

        wait_until(lambda: http.get("/health").is_success)  # It is 503 until then.
        finished = http.post("/reset").json()["session_id"]
        http.post("/step", json={"session_id": finished, "action_type": "declare_rca", "target": "none"})
        schema = http.get("/openapi.json").json()
        for path, (methods, queries) in UNLISTED.items():
            schema["paths"][path] = {
                each: unlisted_operation(path, each, queries) for each in sorted(methods)
            }
        body = schema["paths"]["/console/plan"]["post"]["requestBody"]["content"]["application/json"]
        body["schema"] = {"type": "object", "properties": PLAN, "required": list(PLAN)}
        for operations in schema["paths"].values():
            for operation in operations.values():
                give_sessions(operation, start)
        (tmp_path / "schema.json").write_text(json.dumps(schema))

        flags = f"--checks=not_a_server_error --seed=1 --max-examples={EXAMPLES} --phases=fuzzing --no-color"
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "schemathesis.cli",
                "run",
                "schema.json",
                f"--url={served.url}",
                *flags.split(),
            ],
            cwd=tmp_path,
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            text=True,
            check=False,
        )
        print(done.stdout)
        assert done.returncode == 0, done.stderr
        assert f"Tested: {sum(map(len, schema['paths'].values()))}" in done.stdout
        states = [http.get("/state", params={"session_id": each}).json() for each in playing]
        assert sum(state.get("step_count", 0) > 0 for state in states) >= 8, "too few sessions were reached"
