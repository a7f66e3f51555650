"""The ways in which the server says no, each with its HTTP status and its OpenEnv error code."""

import json
from enum import Enum
from http import HTTPStatus

from starlette.responses import Response
from starlette.types import Scope

from incident_env.backends.registry import BACKENDS

KUBERNETES = "k8s"
CLUSTER_APIS = (KUBERNETES, *BACKENDS)  # the first part of each one's paths

_MAX_MESSAGE_CHARS = 1000  # a message may quote what the client sent


class Reason(Enum):
    NOT_JSON = (400, "INVALID_JSON")
    UNKNOWN_TYPE = (400, "UNKNOWN_TYPE")
    NO_SESSION = (400, "EXECUTION_ERROR")
    NO_TOKEN = (401, "SESSION_ERROR")
    FOREIGN = (403, "SESSION_ERROR")
    UNKNOWN_SESSION = (404, "EXECUTION_ERROR")
    IDLE = (408, "SESSION_ERROR")
    OUT_OF_TURN = (409, "EXECUTION_ERROR")
    LOST = (410, "EXECUTION_ERROR")
    TOO_LARGE = (413, "VALIDATION_ERROR")
    INVALID = (422, "VALIDATION_ERROR")
    FULL = (429, "CAPACITY_REACHED")
    BROKEN = (500, "EXECUTION_ERROR")
    UNAVAILABLE = (503, "EXECUTION_ERROR")

    def __init__(self, status: int, code: str) -> None:
        self.status = status
        self.code = code


_HEADERS = {Reason.NO_TOKEN: {"WWW-Authenticate": "Bearer"}, Reason.FULL: {"Retry-After": "1"}}


def api_of(scope: Scope) -> str:
    """The first part of a request's path."""
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    return path.removeprefix("/").partition("/")[0]


class Refusal(Exception):
    """A message that was not acted on. It costs no step and changes no session.

    JSON is written by `json.dumps`, whose ASCII escapes carry even a quoted lone surrogate.
    """

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message[:_MAX_MESSAGE_CHARS])
        self.reason = reason

    def __reduce__(self) -> tuple[type["Refusal"], tuple[Reason, str]]:
        return Refusal, (self.reason, str(self))

    def response(self, scope: Scope) -> Response:
        """In the form of the API that was asked, since kubectl and the like print no other."""
        status, api = self.reason.status, api_of(scope)
        headers = dict(_HEADERS.get(self.reason, {}))
        body: dict[str, object] = {"detail": str(self)}
        if api in CLUSTER_APIS and status in (404, 409, 410):
            status = 400  # a client takes those for a missing object or a reason to retry, and hides the text
        if api == KUBERNETES:
            reason = HTTPStatus(status).phrase.replace(" ", "")
            body = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
            body |= {"message": str(self), "reason": reason, "code": status}
            if scope["path"].endswith("/api"):  # where kubectl starts, and prints a warning but no body
                headers["Warning"] = f"299 - {json.dumps(str(self))}"
        elif api in BACKENDS:
            said = BACKENDS[api].api.refusal(status, str(self))
            return Response(said.body.encode(errors="replace"), status, headers, said.content_type)
        return Response(json.dumps(body), status, headers, "application/json")

    def frame(self) -> str:
        return json.dumps({"type": "error", "data": {"message": str(self), "code": self.reason.code}})
