"""HTTP as plain values, so that the simulated tools and the server call the same APIs."""

from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str  # from the API's root, decoded
    query: str = ""  # as it was sent
    body: str = ""
    content_type: str = ""
    accept: str = ""
    impersonate: str = ""  # the user that the caller acts as, and then its groups, a line each


class Response(NamedTuple):
    status: int
    body: str
    content_type: str = "application/json"


TEXT = "text/plain; charset=utf-8"
NOT_FOUND = Response(404, "404 page not found\n", TEXT)  # as Go's servers say it


def forwarded(pod: tuple[str, str], port: int | str, request: Request) -> Request:
    """A request on a pod's forwarded port, as one to the Kubernetes API. A real server has no such path."""
    return request._replace(
        path=f"/api/v1/namespaces/{pod[0]}/pods/{pod[1]}:{port}/portforward{request.path}"
    )
