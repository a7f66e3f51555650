"""Writes incident_env/kube/api/shapes.json from a real API server: `python -m tests.integration.kube_shapes`.

The server's OpenAPI documents give names, types and merge keys. They do not say whether a field keeps a zero
value, so each type is also sent with all zeros, and read back from the audit log as the server decoded it.
"""

import json
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from incident_env.kube.api.kinds import AUTOSCALER, KINDS
from tests.integration.control_plane import control_plane

TABLE = Path(__file__).parents[2] / "incident_env/kube/api/shapes.json"
ROOTS = [kind for kind in KINDS if not kind.read_only]
ROOTS += [SimpleNamespace(**vars(AUTOSCALER) | {"api_version": "autoscaling/v1"})]

LEAVES = {name: name for name in ("Quantity", "IntOrString", "Time", "MicroTime")}
LEAVES |= {"RawExtension": "any", "FieldsV1": "any"}
ZEROS = {"string": "", "int32": 0, "int64": 0, "bool": False, "IntOrString": 0}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Request", "users": ["admin"], "verbs": ["create"]}],
}


@contextmanager
def audited_server():
    with tempfile.TemporaryDirectory() as home:
        policy, log = Path(home, "policy.json"), Path(home, "audit.log")
        policy.write_text(json.dumps(AUDIT_POLICY))
        flags = [f"--audit-policy-file={policy}", f"--audit-log-path={log}"]
        flags += ["--disable-admission-plugins=ServiceAccount"]  # It would wait for each pod's account.
        with control_plane(controllers=False, scheduler=False, api_flags=flags) as client:
            yield client, log


def table(client, log):
    schemas = {}
    for path in sorted({f"{'apis' if kind.group else 'api'}/{kind.api_version}" for kind in ROOTS}):
        schemas |= client.http.get(f"/openapi/v3/{path}").json()["components"]["schemas"]
    places = _places(schemas)
    names = _short_names(places)
    kept = _kept_zeros(client, log, schemas, places)
    return {
        names[name]: {
            field: _entry(schema, names, field in schemas[name].get("required", ()), (name, field) in kept)
            for field, schema in schemas[name].get("properties", {}).items()
        }
        for name in sorted(places, key=names.get)
    }


def _reference(schema):
    return schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]


def _places(schemas):
    """For each type, the kind and the shortest path at which it is found. A status comes last."""
    places, queue = {}, []
    for kind in ROOTS:
        wanted = {"group": kind.group, "kind": kind.name, "version": kind.api_version.rpartition("/")[2]}
        name = next(
            name for name, s in schemas.items() if wanted in s.get("x-kubernetes-group-version-kind", ())
        )
        queue.append((name, kind, ()))
    while queue:
        name, kind, path = queue.pop(min(range(len(queue)), key=lambda i: "status" in queue[i][2]))
        if name and name not in places and name.rpartition(".")[2] not in LEAVES:
            places[name] = kind, path
            for field, schema in schemas[name].get("properties", {}).items():
                steps = (field, 0) if "items" in schema else (field,)
                queue.append((_reference(schema.get("items", schema)), kind, path + steps))
    return places


def _short_names(places):
    """Where two types have one name, the group or the version tells the later one apart."""
    names, seen = {}, Counter()
    for name in sorted(places, key=lambda name: ("autoscaling.v1" in name, ".core." not in name)):
        *_, group, version, short = name.split(".")
        names[name] = f"{version if group == 'autoscaling' else group}.{short}" if seen[short] else short
        seen[short] += 1
    return names


def _type(schema, names):
    if name := _reference(schema):
        return LEAVES.get(name.rpartition(".")[2]) or names.get(name, name)
    if "items" in schema:
        return "[]" + _type(schema["items"], names)
    if "additionalProperties" in schema:
        return "map[string]" + _type(schema["additionalProperties"], names)
    written = schema.get("format", schema["type"])
    return {"boolean": "bool", "byte": "bytes"}.get(written, written)


def _kept_zeros(client, log, schemas, places):
    for name, (kind, path) in places.items():
        types = {field: _type(schema, {}) for field, schema in schemas[name].get("properties", {}).items()}
        part = {field: ZEROS[written] for field, written in types.items() if written in ZEROS}
        for step in reversed(path):
            part = [part] if step == 0 else {step: part}
        client.create(
            kind,
            "default",
            part | {"apiVersion": kind.api_version, "kind": kind.name},
            dryRun="All",
            fieldManager=name,
        )
    kept = set()
    for event in _audit_events(log, len(places)):
        name = event["requestURI"].rpartition("=")[2]
        part = event["requestObject"]
        for step in places[name][1]:
            part = part[step] if step == 0 else part.get(step, {})
        kept |= {(name, field) for field, value in part.items() if value in ("", 0)}
    return kept


def _audit_events(log, count):
    for _ in range(100):
        if (text := log.read_text()).count("\n") == count:
            return map(json.loads, text.splitlines())
        time.sleep(0.1)
    raise TimeoutError("The audit log lacks some requests.")


def _entry(schema, names, required, keeps_zero):
    words = [_type(schema, names)]
    always = schema.get("default") in ("", 0, {})
    words += ["required"] * required + ["always"] * always + ["zero"] * (keeps_zero and not always)
    words += filter(None, schema.get("x-kubernetes-patch-strategy", "").split(","))
    if key := schema.get("x-kubernetes-patch-merge-key"):
        words.append(f"key={key}")
    if choices := schema.get("enum"):
        words.append(f"enum={'|'.join(choices)}")
    return " ".join(words)


if __name__ == "__main__":
    with audited_server() as server:
        lines = [f"{json.dumps(name)}: {json.dumps(fields)}" for name, fields in table(*server).items()]
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
