"""The move that a JSON action comes down to, and the action that spells a move."""

from collections.abc import Collection, Sequence

from incident_env.catalog.actions import ACTION_TYPES
from incident_env.engine.state import NONE
from incident_env.rules.moves import NEXT, Move, Verb
from incident_env.world.system import Component

_VERBS = {"look": Verb.LOOK, "remedy": Verb.CHANGE, "pause": Verb.WAIT}

# Each is on no service yet.
MOVES = {
    name: Move(
        _VERBS[each.role].value,
        aspect=NONE if each.aspect is None else each.aspect.value,
        value=NEXT if each.value is None else each.value,
    )
    for name, each in ACTION_TYPES.items()
    if each.role in _VERBS
}


def action_of(move: Move, components: Sequence[Component], offered: Collection[str]) -> dict[str, str]:
    """For a change or a wait, as in a reference plan."""
    if move.verb == Verb.WAIT:
        return {"action_type": "wait"}
    target = components[move.service]

    def fit(name: str) -> tuple[bool, ...]:
        return name in offered, MOVES[name].value == move.value, target.spec.kind in ACTION_TYPES[name].kinds

    alike = [name for name, each in MOVES.items() if (each.verb, each.aspect) == (move.verb, move.aspect)]
    action = {"action_type": max(alike, key=fit), "target": target.name}
    counted = action["action_type"] == "scale_service" and move.value != NEXT
    return action | ({"replicas": f"{move.value:g}"} if counted else {})
