"""Changes that look like faults and do nothing: rivals near a cause, and the rest of a site's history."""

from collections.abc import Iterator, Sequence

from incident_env.oncall import disguises
from incident_env.oncall.causes import DrawnCause
from incident_env.oncall.drafts import Draft
from incident_env.raw.places import Place, RawSite
from incident_env.raw.scenario import Choice
from incident_env.raw.tampering import database_of
from incident_env.world.draws import Draws

TRIES = 8
ON_THE_SAME_SERVICE = 0.5  # share of the rivals
OLD_RIVALS = 0.4  # likewise
UNREAD = 0.25  # share of the old changes of settings that no pod has read
ONE_WAY = 0.15  # share of the releases of services that have a database


def rivals_of(cause: DrawnCause, choices: Sequence[Choice], site: RawSite, draws: Draws) -> Iterator[Draft]:
    """More than are needed, since some will clash. They are made where the first evidence points."""
    place = cause.draft.place
    if "hazard" in cause.kinds and not disguises.has_release(cause.draft.variant):
        yield Draft.drawn(cause.draft.fault, disguises.one_way(disguises.RELEASE), place, draws)
    # Those that share its peer, or else its own neighbours.
    near = {*place.service.clients, *place.service.dependencies}
    if place.peer:
        near = {*place.peer.clients} if place.calls_peer else {place.peer, *place.peer.dependencies}
    for _ in range(TRIES if choices and "rival" in cause.kinds else 0):
        choice = draws.choice(choices)
        places = [each for each in site.places(choice.target) if _shares_its_peer(each, place)]
        own = [each for each in places if each.service is place.service]
        others = [each for each in places if each.service in near]
        if where := own if own and draws.share() < ON_THE_SAME_SERVICE else others or own:
            yield _lookalike(choice, draws.choice(where), draws, is_old=draws.share() < OLD_RIVALS)


def bystander(choice: Choice, place: Place, draws: Draws, *, is_old: bool) -> Draft:
    draft = _lookalike(choice, place, draws, is_old=is_old)
    if is_old and "restart" in choice.variant.waits_for and draws.share() < UNREAD:
        unread = disguises.aged(draft.variant, "restart")
        return draft._replace(variant=unread.model_copy(update={"steps": unread.steps[:-1]}))
    if database_of(place.service) and draws.share() < ONE_WAY:
        return draft._replace(variant=disguises.one_way(draft.variant))
    return draft


def _lookalike(choice: Choice, place: Place, draws: Draws, *, is_old: bool) -> Draft:
    variant = disguises.inert(choice.variant)
    return Draft.drawn(choice.fault, disguises.aged(variant, "peak") if is_old else variant, place, draws)


def _shares_its_peer(place: Place, other: Place) -> bool:
    return not (place.peer and other.peer) or place.calls_peer != other.calls_peer or place.peer is other.peer
