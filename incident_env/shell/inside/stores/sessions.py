"""The connections that a store has: a few of each client's working ones, and all that are up to something."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from incident_env.catalog.vocabulary import Lever, Spec
from incident_env.engine.state import TICK_S
from incident_env.kube.cluster import Disturbance
from incident_env.kube.network.ends import first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import dial
from incident_env.kube.software.settings import setting
from incident_env.kube.state.software import Session
from incident_env.pacing import give_way
from incident_env.shell.bash.caller import CALLER
from incident_env.shell.inside.context import steady
from incident_env.shell.inside.stores.login import Login
from incident_env.shell.inside.stores.totals import frames_of
from incident_env.views.stores import activity

OWN_ID = 10_413  # of the client that is asking
PER_POD, MOST_PODS, MOST_IDLE = 2, 50, 300
LISTING_WORK = 100_000  # of a command's budget, which so allows 300 statements
LONG_WAIT_S = 0.1  # Locks that are held for less are gone before anyone can look.

_FIRST_HELD_ID, _FIRST_IDLE_ID = 11_000, 20_000
_MAINTENANCE = {
    "postgres": "VACUUM FULL {}",
    "mysql": "OPTIMIZE TABLE {}",
    "mongodb": "compact {}",
}


class Shown(NamedTuple):
    id: int
    user: str
    client: str
    statement: str
    since_s: float
    is_active: bool = True  # whether a statement is running
    holds_lock: bool = False
    blocked_by: int = 0
    application: str = ""
    in_transaction: bool = False  # though no statement is running

    @property
    def port(self) -> int:
        return 32_768 + steady(28_000, self.id)


def sessions_of(login: Login, own_statement: str) -> list[Shown]:
    CALLER.get().host.budget.spend(LISTING_WORK)
    give_way()
    others = [
        Shown(*each[:5], holds_lock=is_locking, in_transaction=is_locking)
        for each in login.store.sessions
        for is_locking in [any(lever == Lever.LOCK_WAIT for lever, _ in each.levers)]
    ]
    working, state = list(_working(login)), activity(login.cluster.scene, login.component)
    if state["reachable"] and not others:
        others = [*_holders(login, state, working), *_idle(login, state, working)]
    if holder := next((each.id for each in others if each.holds_lock), 0):
        working = [each._replace(is_active=True, blocked_by=holder) for each in working]
    elif _wait_s(login) > LONG_WAIT_S:  # In a deadlock, they wait for each other.
        pairs = zip(working, [*working[1:], *working[:1]], strict=True)
        working = [each._replace(is_active=True, blocked_by=other.id) for each, other in pairs]
    own = Shown(OWN_ID, login.user, "127.0.0.1", own_statement, login.cluster.now_s)
    by_id = {each.id: each for each in (*working, own, *others)}
    return [by_id[each] for each in sorted(by_id)]


def _working(login: Login) -> Iterator[Shown]:
    cluster = login.cluster
    network, links = Network(cluster), cluster.scene.system.links
    runs = [run for client in login.component.clients for run in cluster.seated(client)]
    for run in runs[:MOST_PODS]:
        if not ((own := run.application) and own.listening and own.process and own.process.application):
            continue
        name = own.process.application.component.name
        for peer in own.process.application.peers:
            if peer.component is not login.component or first_miss(
                dial(network, run, own.process, peer).ends
            ):
                continue
            for turn, (call, _, _) in enumerate((peer.calls * PER_POD)[:PER_POD]):
                number = _still_open(login, 1000 + steady(9000, run.key, own.started_s, turn))
                since_s = cluster.now_s - steady(3000, number, cluster.now_s) / 1000
                is_active = not steady(4, number, cluster.now_s)
                user, statement = setting(own.process, peer.user), links[call].callee.name
                yield Shown(number, user, run.address, statement, since_s, is_active, application=name)


def _still_open(login: Login, number: int, step: int = 1) -> int:
    """In the place of a session that has been ended, its client has opened another."""
    while login.cluster.notes.get((Session, login.component.index, number)):
        number += step
    return number


def _wait_s(login: Login) -> float:
    return float(frames_of(login.cluster.scene, login.component)["lock_wait_s"][-1].max())


def _since_s(login: Login, field: str, least: float) -> float:
    """When one of the store's figures last rose above a level, or its sessions were last ended."""
    scene = login.cluster.scene
    below = np.flatnonzero(frames_of(scene, login.component)[field].max(axis=1) <= least)
    ended_s: float = scene.service(login.component, "edited_s", Spec.QUERIES)
    return max(TICK_S * float(below[-1]) if len(below) else 0.0, ended_s)


def _holders(login: Login, state: dict[str, Any], working: list[Shown]) -> Iterator[Shown]:
    """A client's transaction that stays open, or else the store's own maintenance."""
    if _wait_s(login) <= LONG_WAIT_S:
        return
    since_s = _since_s(login, "lock_wait_s", LONG_WAIT_S)
    number = _still_open(login, _FIRST_HELD_ID + steady(8000, login.component.name, since_s))
    blocking = {row["service"] for row in state["clients"] if row.get("blocking")}
    if own := next((each for each in working if each.application in blocking), None):
        yield own._replace(id=number, since_s=since_s, is_active=False, holds_lock=True, in_transaction=True)
    elif state.get("blocked_by_no_client"):
        table = login.component.endpoints[0].name.rpartition(" ")[2]
        statement = _MAINTENANCE[login.component.spec.runtime].format(table)
        yield Shown(
            number, login.administrator, "127.0.0.1", statement, since_s, True, True, 0, "maintenance"
        )


def _idle(login: Login, state: dict[str, Any], working: list[Shown]) -> Iterator[Shown]:
    """Those that clients have left open, and those whose clients are long gone."""
    cluster, owners = login.cluster, list[Shown]()
    for row in state["clients"]:
        if own := [each for each in working if each.application == row["service"]]:
            owners += [own[turn % len(own)] for turn in range(min(row["idle_in_transaction"], MOST_IDLE))]
    user, statement = working[0].user if working else login.administrator, login.component.endpoints[0].name
    for turn in range(min(state["stale_connections"] - len(owners), MOST_IDLE)):
        address = f"10.{100 + turn % 7}.{steady(250, login.component.name, turn)}.{2 + turn % 250}"
        owners.append(Shown(0, user, address, statement, 0.0))
    for turn, owner in enumerate(owners[:MOST_IDLE]):
        number = _still_open(login, _FIRST_IDLE_ID + turn, MOST_IDLE)
        since_s = cluster.now_s - 60.0 - steady(60, number)
        yield owner._replace(
            id=number, since_s=since_s, is_active=False, in_transaction=bool(owner.application)
        )


def end_sessions(login: Login, sessions: list[Shown]) -> None:
    """Ending only working sessions mends nothing, since their pools open others."""
    numbers, cluster = {each.id for each in sessions} - {OWN_ID}, login.cluster
    kept = tuple(each for each in login.store.sessions if each.id not in numbers)
    if kept != login.store.sessions:
        login.change(login.store._replace(sessions=kept))
    elif numbers:
        field = Spec.QUERIES if max(numbers) >= _FIRST_HELD_ID else None
        cluster.disturbances.append(Disturbance(login.component, field))
    cluster.notes.update({(Session, login.component.index, each): True for each in numbers})
