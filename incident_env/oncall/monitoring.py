"""Monitoring that is itself missing or wrong in places. The ingress controller's own figures never are."""

from collections.abc import Sequence

from incident_env.world.draws import Draws
from incident_env.world.scene import Scene

GAPS = 0.3  # share of the services that lack logs, traces or figures for their calls
HIDDEN_CAUSES = 2
SILENT = 0.2  # share of the other routes that raise no alert either


def blind(scene: Scene, victims: Sequence[Sequence[int]], draws: Draws) -> None:
    """No alert fires for the causes that hurt fewest. `victims` has the routes that each one hurts."""
    hidden = {route for each in sorted(victims, key=len)[:HIDDEN_CAUSES] for route in each}
    silent = [each.index for each in scene.system.entries if draws.share() < SILENT or each.index in hidden]
    misread = frozenset(each for each in silent if draws.share() < 0.5)
    scene.sight = scene.sight._replace(gaps=GAPS, unwatched=frozenset(silent) - misread, misread=misread)
