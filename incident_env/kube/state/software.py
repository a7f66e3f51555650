"""Images, the programs in them, and the state inside stores and machines."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.world.system import Component

Levers = tuple[tuple[Lever, float], ...]


class Role(StrEnum):
    """What an image's own program does."""

    APPLICATION = "application"  # It is one of the topology's services.
    SCRIPT = "script"  # It runs the container's command.
    TASK = "task"  # It does something of its own, and exits.
    SERVER = "server"  # It listens, and has no part in the system.
    DNS = "dns"
    PROXY = "proxy"
    POD_NETWORK = "pod_network"
    METRICS = "metrics"
    PROVISIONER = "provisioner"
    WEBHOOK = "webhook"


# Others need these to be running.
PLATFORM = (Role.DNS, Role.PROXY, Role.POD_NETWORK, Role.METRICS, Role.PROVISIONER)

NEIGHBOURS = -2  # in place of a service: every pod on the same node


class Effect(NamedTuple):
    """What a program does to the physics while it runs, always or under one value of one setting."""

    levers: Levers = ()
    setting: str = ""
    value: str = ""
    on: int = NONE  # the service that feels it, if that is not the pod's own
    ramp_s: float = 0.0
    unready: bool = False  # Its readiness handler fails.
    says: str = ""  # a level and a message, which it logs now and then
    since_s: float = -math.inf  # Until then it lay dormant.
    until_s: float = math.inf
    after_s: float = 0.0  # for which each new process is spared
    first_s: float = 0.0  # above 0 if it holds only for this long in each new process
    period_s: float = 0.0  # above 0 if it comes in spells
    lasts_s: float = 0.0  # each of those
    zone: str = ""  # It holds only in the pods there.


class Image(NamedTuple):
    role: Role
    entrypoint: str = ""
    description: str = ""  # of the change that it brings
    built_s: float = -math.inf
    ports: tuple[int, ...] = ()
    user: int = 0
    effects: tuple[Effect, ...] = ()
    exits: str = ""  # Its program says this as it starts, and exits.
    sticky: bool = False  # As a proxy, it sends all of a Service's connections to one endpoint.
    ruins: int = NONE  # the store whose data its program destroys as it starts


class Repository(NamedTuple):
    tags: Mapping[str, Image]
    components: tuple[Component, ...] = ()  # whose program it holds
    login: tuple[str, str] | None = None  # that a pull needs


class Peer(NamedTuple):
    """A service that an application connects to. The texts are the names of the settings for that."""

    component: Component
    calls: tuple[tuple[int, float, int], ...]  # each with its usual timeout and retries
    address: str
    timeout_ms: str
    retries: str
    user: str = ""
    password: str = ""
    tls: str = ""
    needed_at_start: bool = False
    usual: tuple[str, int] | None = None  # its host and port, if those are not its own name and port
    siblings: tuple[Component, ...] = ()  # the other services behind its Service


class Application(NamedTuple):
    """How one of the topology's services reads its configuration."""

    component: Component
    workload: str  # the name of the one that it was deployed as
    port: int
    entrypoint: str
    arguments: tuple[str, ...]  # that it understands
    tags: tuple[str, ...]  # of its releases, by the numbers that the physics knows them by
    peers: tuple[Peer, ...]
    threads: float
    pool: float
    port_setting: str
    threads_setting: str
    pool_setting: str
    live_path: str  # It answers here whatever its load, and at `ready_path` as it answers a request.
    ready_path: str
    required: tuple[str, ...]  # the settings without which it does not start
    built_in: Mapping[str, str]  # the values of those that it is not given
    profiles: tuple[tuple[str, str], ...] = ()  # the setting and value that each number of its config means
    effects: tuple[Effect, ...] = ()  # of all its releases
    other_ports: tuple[int, ...] = ()  # on which it listens too
    other_paths: tuple[str, ...] = ()  # at which it answers as at `live_path`
    writes_files: bool = True  # where its runtime usually does


class Exit(NamedTuple):
    at_s: float
    code: int
    reason: str = "Error"
    message: str = ""


class Hog(NamedTuple):
    """A process that takes resources, or does other harm, beside the one that a container is for."""

    pid: int
    command: str
    since_s: float
    cores: float = 0.0
    memory_mb: float = 0.0
    levers: Levers = ()


class Process(NamedTuple):
    role: Role
    image: Image
    environment: Mapping[str, str]
    ports: tuple[int, ...] = ()
    listens_s: float = 0.0
    exit: Exit | None = None  # if it is going to end by itself
    application: Application | None = None
    loaded: Any = None  # what it has read from mounted files
    loops: bool = False  # Its script is going round a loop, which a change in the cluster may end.
    hog: Hog | None = None


class Tampering(NamedTuple):
    """What has been done by hand inside a pod or on a node, and that no object shows."""

    hogs: tuple[Hog, ...] = ()
    delay_s: float = 0.0  # by a queueing discipline
    loss: float = 0.0
    drops: tuple[str, ...] = ()  # addresses to which a firewall rule lets nothing through


class Account(NamedTuple):
    password: str
    may_log_in: bool = True
    privileged: bool = True  # whether it may use the application's data


class Session(NamedTuple):
    """A connection to a store that is up to more than a request."""

    id: int
    user: str
    client: str
    statement: str
    since_s: float
    levers: Levers = ()


class Datastore(NamedTuple):
    """What is inside a database, a cache or a broker."""

    accounts: Mapping[str, Account] = {}  # With none, it asks for no login.
    settings: Mapping[str, str] = {}  # read_only, max_connections and require_tls, where they are set
    sessions: tuple[Session, ...] = ()
    volume: str = ""  # the name of the one that holds its data
    wiped: bool = False


class Offset(NamedTuple):
    """Where a consumer is in its topic."""

    skipped: int = 0  # messages that it was moved past
    poison: Levers = ()  # what the message at its head does to it
