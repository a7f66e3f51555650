"""What passes between a client's connection and its episode, which may be in another process."""

from typing import NamedTuple

from incident_env.backends.web import Request

KUBERNETES_API = "kubernetes"


class Asked(NamedTuple):
    api: str
    request: Request
    program: str = ""  # its User-Agent
    command: str = ""  # an id that the requests of one kubectl command share
    verb: str = ""  # such as "kubectl rollout status"

    @property
    def is_from_a_viewer(self) -> bool:
        """Whether it is from a Go program other than kubectl, such as stern or k9s."""
        return " kubernetes/" in self.program and not self.command


class Stream(NamedTuple):
    """A watch or a followed log that is being held open."""

    program: str
    request: Request  # that asks for what has not been sent yet
    ends_s: float  # by the client's clock
    hurries_until_s: float  # by the episode's clock, which until then does not wait for the client's
    patience_s: float  # for which it may be silent
    sent_s: float  # when it last had something to send
    restarts: int = 0  # of a log's container


class Answer(NamedTuple):
    body: bytes
    status: int = 200
    content_type: str = ""
    rest: Stream | None = None
