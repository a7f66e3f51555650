"""The API's refusals, in its own words."""

import json

from incident_env.kube.api.objects import Object

USER = "oncall"

_CODES = {
    "BadRequest": 400,
    "Forbidden": 403,
    "NotFound": 404,
    "MethodNotAllowed": 405,
    "AlreadyExists": 409,
    "Conflict": 409,
    "Expired": 410,
    "RequestEntityTooLarge": 413,
    "UnsupportedMediaType": 415,
    "Invalid": 422,
    "TooManyRequests": 429,
    "InternalError": 500,
    "": 500,  # The server gives no reason when a kubelet does not answer, or a patch cannot be merged.
    "ServiceUnavailable": 503,
    "Timeout": 504,
}


class ApiError(Exception):
    def __init__(self, reason: str, message: str, details: Object | None = None) -> None:
        super().__init__(message)
        self.reason, self.message, self.details, self.code = reason, message, details or {}, _CODES[reason]

    def status(self) -> Object:
        failure = {"status": "Failure", "message": self.message, "reason": self.reason, "code": self.code}
        return {"kind": "Status", "apiVersion": "v1", "metadata": {}, "details": self.details} | failure


class Invalid(Exception):
    """A field of the object that is being written."""

    def __init__(self, field: str, complaint: str) -> None:
        super().__init__(f"{field}: {complaint}")
        self.field, self.complaint = field, complaint

    def of(self, kind: str, name: str) -> ApiError:
        details = {"name": name, "kind": kind, "causes": [{"field": self.field, "message": self.complaint}]}
        return ApiError("Invalid", f"{kind} {quoted(name)} is invalid: {self}", details)


class Forbidden(Exception):
    """Why the object that is being written is not admitted."""


_ENCODER = json.JSONEncoder(ensure_ascii=False)


def quoted(text: object) -> str:
    return _ENCODER.encode(text)


def not_found(resource: str, name: str) -> ApiError:
    return ApiError("NotFound", f"{resource} {quoted(name)} not found", {"name": name, "kind": resource})


def no_such_resource() -> ApiError:
    return ApiError("NotFound", "the server could not find the requested resource")
