"""The REST API of a schema registry. Each producer has one subject, and writes with its latest version."""

import json
import re

from incident_env.catalog.vocabulary import Look, Spec
from incident_env.kube.cluster import Disturbance
from incident_env.shell.inside.arguments import Unsupported
from incident_env.shell.inside.context import Context, steady
from incident_env.views.streams import schemas
from incident_env.world.system import Component

_PATH = re.compile(r"/schemas/?|/subjects/?|/subjects/([^/]+)/versions(?:/(latest|[0-9]{1,9}))?/?")


def registry_answer(context: Context, registry: Component, method: str, path: str) -> tuple[int, str] | None:
    """A status and a body, if the path is one of the API's."""
    if not (parts := _PATH.fullmatch(path)):
        return None
    if method not in ("GET", "HEAD") and not (method == "DELETE" and parts[2]):
        raise Unsupported(f"{method} {path}", "GET, or DELETE of a subject's latest version")
    scene, latest = context.cluster.scene, dict[str, dict[str, object]]()
    for row in schemas(scene, registry)["schemas"]:
        subject, version = f"{row['service']}-value", row["version"]
        latest[subject] = {
            "subject": subject,
            "version": version,
            "id": 100 + steady(900, subject, version),
            "schemaType": "AVRO",
            "metadata": {"properties": {"owner": row["service"]}},
            "ts": round(1000 * (scene.start_unix_s + scene.now_s - row["age_s"])),
        }
    if parts[1]:
        status, body = _of_subject(context, method, latest.get(parts[1]), parts[2])
    else:
        status, body = (
            200,
            sorted(latest) if "subjects" in path else [latest[each] for each in sorted(latest)],
        )
    if status == 200 and method != "DELETE":
        context.show(Look.SCHEMAS, registry)
    return status, json.dumps(body, separators=(",", ":"))


def _of_subject(
    context: Context, method: str, schema: dict[str, object] | None, version: str | None
) -> tuple[int, object]:
    if not schema:
        return 404, {"error_code": 40401, "message": "Subject not found."}
    newest = int(str(schema["version"]))
    if not version:
        return 200, list(range(1, newest + 1))
    if version != "latest" and not 0 < int(version) <= newest:
        return 404, {"error_code": 40402, "message": f"Version {version} not found."}
    if version != "latest" and int(version) < newest:
        raise Unsupported("an earlier version", "the latest")
    if method != "DELETE":
        return 200, schema
    producer = context.cluster.scene.system.components[str(schema["subject"]).removesuffix("-value")]
    context.cluster.disturbances.append(Disturbance(producer, Spec.SCHEMA))
    return 200, newest
