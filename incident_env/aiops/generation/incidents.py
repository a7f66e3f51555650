"""One of the agents' incidents, played again with a healthy spell before it and nobody to mend it."""

import math

from incident_env.aiops.generation.manifest import Origin
from incident_env.aiops.generation.run import Label, Run, most_pods
from incident_env.catalog.vocabulary import Spec
from incident_env.engine.history import USUAL
from incident_env.engine.pods import edit_spec
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import array, duplicate, fill
from incident_env.episode.arguments import Arguments
from incident_env.incidents.answer import Incident
from incident_env.incidents.placement import settled

LEAD_STEPS = 80  # before the episode's own first tick
AFTERMATH_STEPS = 20  # after the page


def run_of(incident: Incident) -> Run:
    """Its ticks have the episode's numbers, and so the episode's noise."""
    played = incident.scene
    world = played.system.new_world(duplicate(played.world.faults))
    fill(world.clock, 0, key=played.key, traffic=array(played.world.clock)["traffic"].item())
    array(world.groups)["running"][:, Spec.REVISION] = array(played.history.frames.groups)["revision"][USUAL]
    array(world.groups)["running"][:, Spec.CONFIG] = array(played.world.groups)["running"][:, Spec.CONFIG]
    scene = settled(played.system, world, incident.causes, played.sight)
    fill(world.clock, 0, tick=-LEAD_STEPS)
    scaled = [cause.service for cause in incident.causes if cause.shape.form.begins_with]
    onset_step = LEAD_STEPS + int(_onset_s(incident) / TICK_S) + 1

    def prepare(step: int) -> None:
        for service in scaled if step == onset_step else ():
            edit_spec(world, service.index, Spec.REPLICAS.value, 2.0 * service.spec.replicas)

    steps = LEAD_STEPS + played.tick + AFTERMATH_STEPS
    start = played.start_unix_s - int(LEAD_STEPS * TICK_S)
    return Run(scene, start, steps, prepare, most_pods(scene, {service.index for service in scaled}))


def labels_of(incident: Incident) -> list[Label]:
    scene, labels = incident.scene, []
    onset = scene.start_unix_s + int(_onset_s(incident))
    duration = scene.start_unix_s + math.ceil(scene.now_s + AFTERMATH_STEPS * TICK_S) - onset
    for shape, service, *_ in incident.causes:
        struck = f"{service.name}-{service.spec.replicas}" if shape.pods else service.name
        labels.append(Label(onset, service.name, struck, shape.fault_type, duration))
    return labels


def origin_of(incident: Incident, arguments: Arguments) -> Origin:
    scene, names = incident.scene, [*incident.scene.system.components]
    rows = array(scene.world.faults)[sum(len(cause.shape.ranges) for cause in incident.causes) :]
    decoys = dict.fromkeys(names[service] for service in rows["service"].tolist())
    paged = scene.start_unix_s + int(scene.now_s)
    return Origin(task_id=arguments.task_id, split=arguments.split, paged=paged, decoys=[*decoys])


def _onset_s(incident: Incident) -> float:
    return float(array(incident.scene.world.faults)["start_s"][0])
