"""Where an application's calls to one of its peers end, given its settings."""

from typing import NamedTuple

from incident_env.catalog.conditions import Condition
from incident_env.kube.network.ends import REFUSED, Ends, Missed, Reached
from incident_env.kube.network.names import Network
from incident_env.kube.software.settings import address_in, setting
from incident_env.kube.software.stores import WITH_ACCOUNTS, is_on, refusal_of
from incident_env.kube.state.runs import PodRun
from incident_env.kube.state.software import Peer, Process
from incident_env.world.system import Component

_STRANGER = Missed(Condition.CALL_FAILED, "404 Not Found: nothing here handles that route")


class Dial(NamedTuple):
    host: str
    port: int
    ends: Ends


def dial(network: Network, run: PodRun, process: Process, peer: Peer, *, writes: bool = False) -> Dial:
    cluster, callee = network.cluster, peer.component
    usual = peer.usual or (callee.name, cluster.site.packages[callee].port)
    host, port = address_in(setting(process, peer.address), usual[1]) or usual
    refusal = None
    if callee.spec.runtime in WITH_ACCOUNTS and (store := cluster.datastores.get(callee.index)):
        login = setting(process, peer.user), setting(process, peer.password)
        refusal = refusal_of(store, callee, *login, tls=is_on(setting(process, peer.tls)), writes=writes)
    return Dial(host, port, answered_by(callee, meant_for(peer, network.connect(run, host, port)), refusal))


def meant_for(peer: Peer, ends: Ends) -> Ends:
    """The services behind one Service each have calls of their own, so only the peer's ends count."""
    if not peer.siblings:
        return ends
    own = [each for each in ends if isinstance(each[1], Missed) or each[1].run.component not in peer.siblings]
    total = sum(share for share, _ in own)
    return [(share / total, end) for share, end in own] or [(1.0, REFUSED)]


def answered_by(callee: Component, ends: Ends, refusal: Missed | None = None) -> Ends:
    """Whatever else listens at the address cannot answer."""
    answered: Ends = []
    for share, end in ends:
        if isinstance(end, Reached):
            run, container = end
            end = (refusal or end) if run.component is callee and run.application is container else _STRANGER
        answered.append((share, end))
    return answered
