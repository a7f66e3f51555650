"""What keeps a healthy system from being steady: the time of day, and each pod's luck with its machine.

Both act on the engine, so metrics, logs and traces all have them.
"""

import numpy as np

from incident_env.aiops.generation.noise import Ints, Noise, centred
from incident_env.aiops.plans.plan import Plan
from incident_env.aiops.plans.times import DAY_S
from incident_env.catalog.vocabulary import Lever
from incident_env.engine.history import USUAL
from incident_env.engine.state import TICK_S
from incident_env.engine.tables import Vector, array
from incident_env.world.scene import Scene

LEVERS = (Lever.CPU_WORK, Lever.STALL)
QUIETEST_S = 3 * 3600  # of the day, in UTC
DAY_TO_DAY = 0.1  # of the daily swing: how much one half-day differs from another
SPELL_STEPS = 4
WORK_NOISE = 0.22  # standard deviation of a pod's CPU per request, from one minute to the next
CALM_FROM = 0.3  # share of its CPU limit; a busier pod varies less, or luck alone would overload it
STALL_SHARE = 0.2  # of a request's own time, on average


def traffic(plan: Plan, key: int, steps: Ints) -> Vector:
    """A smooth wave from arithmetic alone, like the kernels."""
    phase = (plan.start.timestamp() + steps * TICK_S - QUIETEST_S) % DAY_S / DAY_S
    rise = 1.0 - np.abs(2.0 * phase - 1.0)
    wave = 2.0 * rise * rise * (3.0 - 2.0 * rise) - 1.0
    mood = centred(Noise(key, "days").wandering(steps, 1, int(DAY_S / 2 / TICK_S)))[:, 0]
    level: Vector = (
        plan.traffic * (1.0 + plan.daily_swing * wave) * (1.0 + plan.daily_swing * DAY_TO_DAY * mood)
    )
    return level


class Weather:
    def __init__(self, scene: Scene) -> None:
        groups, services = array(scene.world.groups), array(scene.world.services)
        usual, owners = array(scene.history.frames.groups)[USUAL], groups["service"]
        self._work_noise = WORK_NOISE * np.minimum(CALM_FROM / usual["cpu"].astype(np.float64), 1.0) ** 2
        self._own_s = services["cpu_s"][owners] * groups["slowdown"] + [
            min(endpoint.spec.wait_ms for endpoint in component.endpoints) / 1000
            for component in map([*scene.system.components.values()].__getitem__, owners)
        ]
        self._own_s *= services["queue_limit"][owners] == 0.0  # a consumer has no threads to spare
        self._work, self._stall = Noise(scene.key, "work"), Noise(scene.key, "stall")

    def sizes(self, steps: Ints) -> Vector:
        """For each step, every group's size of the first lever and then of the second."""
        groups = len(self._own_s)
        work = self._work_noise * centred(self._work.held(steps, groups, SPELL_STEPS))
        luck = self._stall.held(steps, groups, SPELL_STEPS)
        return np.hstack([work, STALL_SHARE * self._own_s * 4.0 * luck * luck * luck])
