"""Where a program leaves its usual path. These are traits of its code, so they are drawn once for a world.

A request that returns early skips its remaining calls, and is answered with a good status and no content.
"""

from incident_env.engine.jit import inlined
from incident_env.engine.noise import CODE_STREAMS, uniform
from incident_env.engine.state import NONE, Operation, Service

SHARING_CODE = 0.5  # share of a service's other operations that run the flawed function too
CHECKING = 0.6  # share of calls whose caller tests for an empty answer. The others fail on one

_FLAW, _EXIT, _CHECK = 0, 1, 2


@inlined
def exit_call(key: int, service: Service, operation: Operation, index: int) -> int:
    """The first call that an early return skips, which may be the operation's end. NONE if it has no flaw."""
    if index != service.stray_operation and uniform(key, CODE_STREAMS + index, _FLAW) >= SHARING_CODE:
        return NONE
    places = 1 + int(operation.end_call) - int(operation.first_call)
    return int(operation.first_call) + int(places * uniform(key, CODE_STREAMS + index, _EXIT))


@inlined
def checks_answer(key: int, caller: Operation, call: int) -> bool:
    """If it does, it returns early in its turn. An entry point has nothing to show its user, and fails."""
    return not caller.entry and uniform(key, CODE_STREAMS + call, _CHECK) < CHECKING
