"""What a client can ask of a cluster. Our kubectl and the HTTP API are both written against this."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from incident_env.kube.api.kinds import Kind
from incident_env.kube.api.objects import Object

Propagation = Literal["Background", "Foreground", "Orphan"]
Change = tuple[Literal["ADDED", "MODIFIED", "DELETED"], Object]


class Output(NamedTuple):
    """Of a program."""

    stdout: str = ""
    stderr: str = ""
    status: int = 0


class LogOptions(NamedTuple):
    container: str = ""
    previous: bool = False
    tail: int = -1
    since_s: float = math.inf
    timestamps: bool = False
    limit_bytes: int | None = None


class Access(NamedTuple):
    """Something that a user may or may not do."""

    verb: str
    group: str
    resource: str  # such as pods, or pods/log
    namespace: str = ""
    name: str = ""


class Client(Protocol):
    """One user's. A refusal is an `ApiError`, and a namespace of "" in a listing stands for all.

    Objects come whole, with their status, and must not be changed in place.
    """

    @property
    def now_unix_s(self) -> float: ...

    @property
    def version(self) -> str:
        """The resource version that a listing has now."""

    def acting_as(self, user: str, groups: Sequence[str] = ()) -> "Client": ...

    def dry(self) -> "Client":
        """One whose writes are checked and answered, and not kept."""

    @property
    def identity(self) -> tuple[str, list[str]]:
        """The user's name and groups."""

    def allows(self, access: Access) -> bool: ...

    def rules(self, namespace: str) -> list[Object]:
        """Those of the roles that the user has there."""

    def get(self, kind: Kind, namespace: str, name: str) -> Object: ...

    def select(
        self, kind: Kind, namespace: str, labels: str = "", fields: str = "", *, for_table: bool = False
    ) -> list[Object]:
        """In the order of namespace and name. Those `for_table` may lack what their rows do not show."""

    def changes(self, kind: Kind, namespace: str, labels: str, fields: str, since: str) -> list[Change]:
        """What a watch from a resource version has to tell. Several changes of one object may come as one."""

    def create(self, kind: Kind, namespace: str, written: Any) -> Object: ...

    def replace(self, kind: Kind, namespace: str, name: str, written: Any) -> Object: ...

    def patch(self, kind: Kind, namespace: str, name: str, change: Any, how: str = "strategic") -> Object:
        """`how` is `json`, `merge` or `strategic`."""

    def delete(
        self,
        kind: Kind,
        namespace: str,
        name: str,
        grace_s: int | None = None,
        propagation: Propagation = "Background",
    ) -> Object: ...

    def evict(self, namespace: str, name: str) -> None: ...

    def log(self, namespace: str, name: str, options: LogOptions) -> str: ...

    def execute(self, namespace: str, name: str, container: str, command: list[str], stdin: str) -> Output:
        """Run a program in one of a pod's containers."""

    def waiting(self, timeout_s: float) -> Iterator[None]:
        """Let time pass. It yields whenever some has, and ends near the timeout or at the cluster's limit."""
