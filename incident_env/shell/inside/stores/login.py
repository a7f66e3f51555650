"""A client's connection to a store, and what it can change there."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from incident_env.kube.cluster import Cluster
from incident_env.kube.network.ends import Reached
from incident_env.kube.software.state import empty_cache, set_datastore
from incident_env.kube.software.stores import (
    ADMINISTRATORS,
    MAX_CONNECTIONS,
    is_on,
    refusal_of,
)
from incident_env.kube.state.software import Account, Datastore
from incident_env.shell.inside.arguments import Misuse, Unsupported, port_in
from incident_env.shell.inside.context import Context
from incident_env.shell.inside.network.reaching import attempt
from incident_env.world.system import Component

MOST_ACCOUNTS, MOST_STATEMENTS, MOST_CONNECTIONS = 100, 50, 100_000
PORTS = {"postgres": 5432, "mysql": 3306, "mongodb": 27017, "redis": 6379, "kafka": 9092, "rabbitmq": 5672}

_URL = re.compile(r"[a-z+]+://(?:([^:@/]*+)(?::([^@]*+))?@)?([\w.-]*+)(?::([0-9]+))?(?:[/?].*)?")
_LOCAL = ("", "localhost", "127.0.0.1")


class Unreachable(Exception):
    """Its message is the C library's."""


class Denied(Exception):
    """Its message is the store's."""


class Target(NamedTuple):
    host: str = ""
    port: int = 0
    user: str = ""
    password: str | None = None
    tls: bool = False


class Login(NamedTuple):
    context: Context
    component: Component
    user: str

    @property
    def cluster(self) -> Cluster:
        return self.context.cluster

    @property
    def store(self) -> Datastore:
        return self.cluster.datastores.get(self.component.index, Datastore())

    @property
    def administrator(self) -> str:
        return ADMINISTRATORS.get(self.component.spec.runtime, "")

    @property
    def accounts(self) -> dict[str, Account]:
        """With the administrator's, which every store has."""
        return {self.administrator: Account(""), **self.store.accounts}

    @property
    def may_administer(self) -> bool:
        return self.user == self.administrator or not self.store.accounts

    @property
    def most_connections(self) -> int:
        given = self.store.settings.get(MAX_CONNECTIONS, "")
        return int(given[:9]) if given.isdecimal() else self.component.spec.threads

    def has_on(self, setting: str) -> bool:
        return is_on(self.store.settings.get(setting, ""))

    def change(self, store: Datastore) -> None:
        set_datastore(self.cluster, self.component, store)

    def set_account(self, name: str, account: Account | None) -> None:
        accounts = {**self.store.accounts, name: account}
        if len(accounts) > MOST_ACCOUNTS:
            raise Misuse(f"there may be at most {MOST_ACCOUNTS} users")
        # A store with no accounts lets anyone in, which is not what dropping the last one does.
        left = {own: each for own, each in accounts.items() if each}
        self.change(
            self.store._replace(accounts=left or {self.administrator: Account(f"{self.cluster.luck():x}")})
        )

    def set_setting(self, name: str, value: str | None) -> None:
        """None, and a switch that is off, leave it unset."""
        if name == MAX_CONNECTIONS and value is not None:
            if not (value.isascii() and value.isdecimal() and 0 < int(value[:9]) <= MOST_CONNECTIONS):
                raise Misuse(f"the most connections must be from 1 to {MOST_CONNECTIONS}")
        elif value is not None and not is_on(value):
            if value.lower() not in ("off", "false", "0", "no"):
                raise Misuse(f"'{value[:40]}' is neither on nor off")
            value = None
        settings = {own: each for own, each in self.store.settings.items() if own != name}
        self.change(self.store._replace(settings=settings if value is None else settings | {name: value}))

    def wipe(self) -> None:
        if self.component.spec.kind == "cache":
            empty_cache(self.cluster, self.component)
        else:
            self.change(self.store._replace(wiped=True))

    def objection(self, *, writes: bool) -> str:
        """To the use of its data."""
        store = self.store._replace(accounts={}) if self.may_administer else self.store
        refusal = refusal_of(store, self.component, self.user, None, tls=True, writes=writes)
        return refusal.reply if refusal else ""


def reach(context: Context, runtime: str, target: Target) -> tuple[Component, bool]:
    """The store, and whether the client is in its pod."""
    port = target.port or PORTS[runtime]
    if is_local := target.host in _LOCAL or target.host.startswith("/"):
        # A store's own clients find its socket, whichever port it has.
        own = context.run and context.run.application
        port = own.process.ports[0] if own and own.process and own.process.ports and not target.port else port
    tried = attempt(context, "127.0.0.1" if is_local else target.host, port)
    if not isinstance(tried.end, Reached):
        raise Unreachable(tried.why if tried.address else "Name or service not known")
    process = tried.end.container.process
    if not (process and process.application):
        raise Unsupported("a server that is not one of the system's stores")
    if process.application.component.spec.runtime != runtime:
        raise Unreachable("Connection refused" if is_local else "Connection reset by peer")
    return process.application.component, tried.end.run is context.run


def log_in(context: Context, runtime: str, target: Target) -> Login:
    """In the store's own pod, the administrator needs no password, and nobody needs TLS."""
    component, is_local = reach(context, runtime, target)
    login = Login(context, component, target.user or ADMINISTRATORS[runtime])
    store, password = login.store, target.password or (None if is_local else "")
    if is_local and login.user == login.administrator and (password is None or runtime != "redis"):
        return login
    # One who may not use the data can still log in.
    store = store._replace(
        accounts={name: each._replace(privileged=True) for name, each in store.accounts.items()}
    )
    if refusal := refusal_of(
        store, component, login.user, password, tls=target.tls or is_local, writes=False
    ):
        raise Denied(refusal.reply)
    return login


def target_in(url: str) -> Target:
    if not (parts := _URL.fullmatch(url)):
        raise Misuse("that is not a connection string")
    port, is_secure = port_in(parts[4]) if parts[4] else 0, bool(re.search("^rediss:|(tls|ssl)=true", url))
    return Target(parts[3], port, unquote(parts[1] or ""), unquote(parts[2] or ""), is_secure)
