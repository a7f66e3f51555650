"""A world that runs, faults and all, with the scene that it leaves behind for everyone else to read."""

from copy import copy, deepcopy

from incident_env.engine.history import Forgetful, History
from incident_env.engine.jit import direct
from incident_env.engine.pods import split_group
from incident_env.engine.state import NONE, Group, Wiring, World
from incident_env.engine.tables import Table, array, table
from incident_env.engine.tick import advance, advance_until_hurt, settle
from incident_env.world.past import Past, bytes_of, world_from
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
        layout = list(range(len(self.world.groups)))
        world, new_groups = isolated(self.world, service, slot, pods)
        for place in new_groups:
            layout.insert(place, NONE)
        if new_groups:
            self.regroup(world.groups, layout)

    def regroup(self, groups: Table[Group], layout: list[int]) -> None:
        """Take a longer table of groups. `layout` has each one's earlier place, or NONE if it is new."""
        self.world = self.world._replace(groups=groups)
        self.history.lay_out(layout)
        self.scene.past = self.scene.past.laid_out(layout)

    def fork(self) -> "Simulation":
        """A copy to play ahead. It keeps no history, which spares it the cost of this one's."""
        twin, scene = copy(self), self.scene
        twin.world = world = world_from(bytes_of(self.world), self.world.faults)
        twin.history = Forgetful(world)
        wiring = Wiring(world.clock, world.services, world.operations, world.calls)
        twin.scene = Scene(scene.system, scene.sight, wiring, twin.history, scene.past)
        twin.scene.tenancy = deepcopy(scene.tenancy)
        return twin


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
