"""A request about objects, taken apart."""

import json
import re
from typing import Any, NamedTuple

from incident_env.backends.kubernetes import protobuf
from incident_env.backends.web import Request, Response
from incident_env.kube.api.documents import MAX_CHARACTERS, read_document
from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object
from incident_env.kube.api.status import ApiError

APPLY = "application/apply-patch+yaml"

PATCHES = {
    "application/json-patch+json": "json",
    "application/merge-patch+json": "merge",
    "application/strategic-merge-patch+json": "strategic",
    APPLY: "strategic",
}


class Call(NamedTuple):
    request: Request
    kind: Kind
    namespace: str
    name: str
    query: dict[str, str]

    @property
    def address(self) -> tuple[Kind, str, str]:
        return self.kind, self.namespace, self.name

    @property
    def selectors(self) -> tuple[str, str]:
        return self.query.get("labelSelector", ""), self.query.get("fieldSelector", "")

    @property
    def kind_of_patch(self) -> str:
        if (how := PATCHES.get(media_type(self.request))) is None:
            raise ApiError("UnsupportedMediaType", f"accepted media types include: {', '.join(PATCHES)}")
        return how

    def on(self, parameter: str) -> bool:
        return self.query.get(parameter, "false").lower() not in ("false", "0")

    def number(self, parameter: str, least: int = 0) -> int | None:
        if (text := self.query.get(parameter)) is None:
            return None
        if not re.fullmatch(r"[0-9]{1,18}", text) or int(text) < least:
            raise ApiError("BadRequest", f"{parameter} must be a whole number of at least {least}")
        return int(text)


def media_type(request: Request) -> str:
    return request.content_type.partition(";")[0].strip()


def body_of(request: Request) -> Any:
    if media_type(request) == protobuf.MEDIA_TYPE and len(request.body) <= MAX_CHARACTERS:
        return protobuf.read_protobuf(request.body.encode(errors="surrogateescape"))
    return read_document(request.body)


def json_response(body: Object, status: int = 200) -> Response:
    return Response(status, json.dumps(body))


def not_allowed() -> ApiError:
    return ApiError("MethodNotAllowed", "the server does not allow this method on the requested resource")
