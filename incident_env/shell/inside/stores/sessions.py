"""The connections that a store has: those of its clients' pods, and any others."""

from typing import NamedTuple

from incident_env.catalog.vocabulary import Lever
from incident_env.kube.network.ends import first_miss
from incident_env.kube.network.names import Network
from incident_env.kube.software.dialling import dial
from incident_env.kube.software.settings import setting
from incident_env.kube.state.software import Session
from incident_env.shell.inside.context import steady
from incident_env.shell.inside.stores.login import Login

OWN_ID = 10_413  # of the client that is asking
PER_POD, MOST_PODS = 2, 50


class Shown(NamedTuple):
    id: int
    user: str
    client: str
    statement: str
    since_s: float
    is_active: bool = True
    holds_lock: bool = False
    blocked_by: int = 0

    @property
    def port(self) -> int:
        return 32_768 + steady(28_000, self.id)


def sessions_of(login: Login, own_statement: str) -> list[Shown]:
    others = [
        Shown(*each[:5], holds_lock=any(lever == Lever.LOCK_WAIT for lever, _ in each.levers))
        for each in login.store.sessions
    ]
    holder = next((each.id for each in others if each.holds_lock), 0)
    own = Shown(OWN_ID, login.user, "127.0.0.1", own_statement, login.cluster.now_s)
    by_id = {each.id: each for each in (*_ordinary(login, holder), own, *others)}
    return [by_id[each] for each in sorted(by_id)]


def _ordinary(login: Login, holder: int) -> list[Shown]:
    cluster, found = login.cluster, list[Shown]()
    network, links = Network(cluster), cluster.scene.system.links
    seats = [
        key for client in login.component.clients for key in cluster.seats.get(client.index, {}).values()
    ]
    for run in [cluster.runs[key] for key in seats[:MOST_PODS]]:
        if not ((own := run.application) and own.listening and own.process and own.process.application):
            continue
        for peer in own.process.application.peers:
            if peer.component is not login.component or first_miss(
                dial(network, run, own.process, peer).ends
            ):
                continue
            for turn, (call, _, _) in enumerate((peer.calls * PER_POD)[:PER_POD]):
                number = 1000 + steady(9000, run.key, own.started_s, turn)
                while cluster.notes.get(
                    (Session, login.component.index, number)
                ):  # Its pool has opened another.
                    number += 1
                since_s = cluster.now_s - steady(3000, number, cluster.now_s) / 1000
                is_active = bool(holder) or not steady(4, number, cluster.now_s)
                user, statement = setting(own.process, peer.user), links[call].callee.name
                found.append(Shown(number, user, run.address, statement, since_s, is_active, False, holder))
    return found


def end_sessions(login: Login, numbers: list[int]) -> None:
    kept = tuple(each for each in login.store.sessions if each.id not in numbers)
    if kept != login.store.sessions:
        login.change(login.store._replace(sessions=kept))
    login.cluster.notes.update({(Session, login.component.index, each): True for each in numbers})
