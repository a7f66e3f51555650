"""What the operator of a server decides, and its clients cannot."""

import re
from pathlib import Path

from pydantic import ConfigDict, Field, field_validator

from incident_env.episode.trajectories import DEFAULT_PATH
from incident_env.errors import Parsed

MAX_DEPTH = 32  # of lists and objects in a message
MAX_VALUES = 20_000  # in an agent's message

# The most that is read of one WebSocket message. It is well above any `max_message_kb`, because a message
# has to be read before it can be refused on a socket that stays open.
SOCKET_CEILING_BYTES = 16 * 2**20


class ServerSettings(Parsed):
    model_config = ConfigDict(frozen=True, extra="forbid")

    token: str | None = Field(default=None, repr=False)
    salt: str | None = Field(default=None, repr=False, min_length=1, max_length=1000)
    allowed_hosts: tuple[str, ...] = ()  # names that a proxy or a page may use, beside the server's own
    catalog: Path | None = None
    trajectories: Path = DEFAULT_PATH
    leaderboards: Path = Path("leaderboards")  # of AIOps algorithms, for the console
    loopback_only: bool = False  # whether it is known to listen nowhere else; an application cannot tell
    client_is_operator: bool = False  # as with `incident-env mcp`, whose flags are the fields of each reset
    child_processes: bool = True  # for the episodes that can ask for long work; else they get only threads
    play_only: bool = False  # the console shows no records and starts no work, whoever asks
    max_sessions: int = Field(default=1024, ge=1)  # unfinished episodes; and, counted apart, open sockets
    max_finished_mb: int = Field(default=64, ge=1)  # of records kept for /grade and /record
    max_message_kb: int = Field(default=1024, ge=1, le=4096)
    idle_timeout_s: float = Field(default=900, gt=0, allow_inf_nan=False)

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: str | None) -> str | None:
        if token is not None and not (token and all("!" <= char <= "~" for char in token)):
            raise ValueError("must be one or more ASCII letters, digits or symbols, with no spaces")
        return token

    @field_validator("allowed_hosts")
    @classmethod
    def _are_names(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(host.strip().lower() for host in hosts)
        if not all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in names):
            raise ValueError("must be a name such as sim.example.org, with no scheme, port or wildcard")
        return names

    @field_validator("leaderboards")
    @classmethod
    def _is_no_file(cls, folder: Path) -> Path:
        if folder.is_file():
            raise ValueError(f"{folder} is a file, and not a folder")
        return folder

    @property
    def max_message_bytes(self) -> int:
        return self.max_message_kb * 1024
