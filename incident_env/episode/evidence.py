"""Which of a command's looks reached the agent, after its pipes, redirections and clipping."""

from collections.abc import Iterable

from incident_env.kube.visit import Visit
from incident_env.shell.bash import screen
from incident_env.world.system import Component


def keep_what_is_shown(visit: Visit, printed: str, shown: str) -> None:
    """Narrow the looks of a call that `printed` this to those that the command's output bears out.

    Output that came through whole counts in full. Otherwise a look counts for the services that are still
    named. A look at one service also counts if any of its lines is shown, since few log lines name it.
    """
    if not visit.account.looks or (
        0 < len(printed) <= screen.MAX_OUTPUT_CHARS and screen.shown(printed) in shown
    ):
        return
    named = named_in(shown, visit.scene.system.components.values())
    has_a_line = not set(shown.splitlines()).isdisjoint(line for line in printed.splitlines() if line.strip())
    visit.account.looks = {
        kind: services if len(services) == 1 and has_a_line else services & named
        for kind, services in visit.account.looks.items()
    }


def named_in(text: str, components: Iterable[Component]) -> set[int]:
    """The services that a text names. `orders-db` does not name `orders`."""
    named = set()
    for component in sorted(components, key=lambda each: -len(each.name)):
        if component.name in text:
            named.add(component.index)
            text = text.replace(component.name, " ")
    return named
