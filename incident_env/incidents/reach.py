"""Which services users depend on, and which they can do without."""

from typing import NamedTuple

from incident_env.incidents.system import Component, System


class Reach(NamedTuple):
    needed: list[Component]  # users wait for them, or for the database behind them; gateways are left out
    dispensable: list[Component]  # services that are only ever called softly


def reach_of(system: System) -> Reach:
    waited_for = set(system.entries)
    for link in system.links:  # callers come first
        kind = link.callee.component.spec.kind
        if link.caller in waited_for and kind != "consumer" and (not link.spec.soft or kind == "cache"):
            waited_for.add(link.callee)
    needed = {endpoint.component for endpoint in waited_for}
    entries = {entry.component for entry in system.entries}
    components = system.components.values()
    return Reach(
        [each for each in components if each in needed and each not in entries],
        [
            each
            for each in components
            if each.spec.kind == "service"
            and each not in entries
            and all(system.links[call].spec.soft for calls in each.clients.values() for call in calls)
        ],
    )
