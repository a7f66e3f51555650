"""A world that runs, faults and all, with the scene that it leaves behind for everyone else to read."""

from incident_env.engine.history import History
from incident_env.engine.jit import direct
from incident_env.engine.pods import split_group
from incident_env.engine.state import Group, Wiring, World
from incident_env.engine.tables import array, table
from incident_env.engine.tick import advance, advance_until_hurt, settle
from incident_env.world.past import Past, bytes_of
from incident_env.world.scene import FULL_SIGHT, Scene, Sight, groups_of
from incident_env.world.system import System

_FIRST_TICKS = 48  # of history: enough for a short episode

_settle, _advance_until_hurt, _split_group = direct(settle), direct(advance_until_hurt), direct(split_group)


class Simulation:
    def __init__(self, system: System, world: World, sight: Sight = FULL_SIGHT) -> None:
        """Settle a new world. Its faults start later, and frame 0 shows what is usual."""
        self.world, self.history = world, History(world, _FIRST_TICKS)
        _settle(world, self.history.frames)
        for each in system.unstarted:  # Its quota is that of the pods that it is meant to have.
            row = array(world.services)[each.index]
            row["usual_replicas"], row["usual_cores"] = each.spec.replicas, each.spec.replicas * each.spec.cpu
        wiring = Wiring(world.clock, world.services, world.operations, world.calls)
        self.scene = Scene(system, sight, wiring, self.history, Past(bytes_of(world)))

    def advance(self, ticks: int) -> None:
        self.history.reserve(self.scene.tick + ticks)
        advance(self.world, ticks, self.history.frames)

    def advance_until_hurt(self, ticks: int, latest_s: float) -> bool:
        """Until users have been hurt for some ticks in a row. False if that has not come by `latest_s`."""
        while not _advance_until_hurt(self.world, ticks, self.history.frames):
            if self.scene.now_s > latest_s:
                return False
            self.history.reserve(self.scene.tick + 1)
        return True

    def isolate(self, service: int, slot: int, pods: int = 1) -> None:
        """Part the pods from a slot on from the others, so that something can happen to them alone."""
        self.world, new_groups = isolated(self.world, service, slot, pods)
        for place in new_groups:
            self.history.add_group(place)
            self.scene.past = self.scene.past.with_group(place)


def isolated(world: World, service: int, slot: int, pods: int = 1) -> tuple[World, list[int]]:
    """The world with some pods parted from the others, and the places of the groups that this has added."""
    places = []
    for boundary in (slot, slot + pods):
        own = groups_of(world.services, service)
        groups = array(world.groups)[own]
        held = zip(groups["first_slot"].tolist(), groups["count"].tolist(), strict=True)
        for parent, (first_slot, count) in enumerate(held, own.start):
            if first_slot < boundary < first_slot + count:
                longer = table(Group, len(world.groups) + 1)
                _split_group(world, parent, boundary, longer)
                world = world._replace(groups=longer)
                places.append(parent + 1)
    return world, places
