"""Which of the users' routes pass through each service."""

from functools import lru_cache

from incident_env.world.system import Component, System


@lru_cache(maxsize=16)
def routes_through(system: System) -> dict[Component, set[int]]:
    above = {each: {each.index} if each.is_entry else set() for each in system.endpoints}
    for link in system.links:  # callers come first
        above[link.callee] |= above[link.caller]
    return {each: set().union(*(above[own] for own in each.endpoints)) for each in system.by_index}
