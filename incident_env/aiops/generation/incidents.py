"""One of the agents' incidents, with a healthy spell before it and nobody to mend it."""

import math

from incident_env.aiops.generation.manifest import Origin
from incident_env.aiops.generation.run import Label
from incident_env.engine.tables import array
from incident_env.episode.arguments import Arguments
from incident_env.incidents.answer import Incident

LEAD_TICKS = 80  # before the episode's own first tick
AFTERMATH_TICKS = 20  # after the page


def left_alone(incident: Incident) -> range:
    """Let an incident run on from its page. Returns the ticks to record."""
    incident.simulation.advance(AFTERMATH_TICKS)
    return range(1 - LEAD_TICKS, incident.scene.tick + 1)


def labels_of(incident: Incident) -> list[Label]:
    """Its causes last until now."""
    scene, labels = incident.scene, []
    for shape, service, *_ in incident.causes:
        onset_s = int(array(incident.simulation.world.faults)["start_s"][0])
        struck = f"{service.name}-0" if shape.pods else service.name
        duration = math.ceil(scene.now_s) - onset_s
        labels.append(Label(scene.start_unix_s + onset_s, service.name, struck, shape.fault_type, duration))
    return labels


def origin_of(incident: Incident, arguments: Arguments) -> Origin:
    """Of an incident that stands at its page."""
    scene, names = incident.scene, [*incident.scene.system.components]
    rows = array(incident.simulation.world.faults)[sum(len(each.shape.ranges) for each in incident.causes) :]
    decoys = dict.fromkeys(names[service] for service in rows["service"].tolist())
    paged = scene.start_unix_s + int(scene.now_s)
    return Origin(task_id=arguments.task_id, split=arguments.split, paged=paged, decoys=[*decoys])
