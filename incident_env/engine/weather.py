"""What keeps a healthy system from being steady: the time of day, and each pod's luck with its machine.

The weather of a minute depends on no earlier one, so any stretch of the past can be played on its own.
"""

import math

from incident_env.catalog.vocabulary import Spec
from incident_env.engine.jit import inlined, kernel
from incident_env.engine.noise import DAY_STREAM, SLOTS, WEATHER_STREAMS, jitter, subkey, uniform, wander
from incident_env.engine.state import TICK_S, Clock, Group, Service, World

DAY_S = 86_400
SPELL_TICKS = 4
QUIETEST_S = 3 * 3600  # of the day, in UTC
DAY_TO_DAY = 0.1  # of the daily swing: how much one half-day differs from another
DRIFT, DRIFT_TICKS = 0.002, 100  # Memory wanders by this share, over about this long.
WORK_NOISE = 0.22  # standard deviation of a pod's CPU per request, from one minute to the next
CALM_FROM = 0.3  # share of its CPU limit; a busier pod varies less, or luck alone would overload it
STALL_SHARE = 0.2  # of a request's own time, on average
DISTURBANCES = 0.02  # share of the minutes in which something else on the machine gets in a group's way
DISTURBED_STALL = 1.5  # times a request's own time


@inlined
def change_weather(world: World) -> None:
    if world.clock[0].tick % SPELL_TICKS == 1:
        _begin_spell(world)


@kernel
def daily_wave(key: int, unix_s: float) -> float:
    """From about -1 at night to about 1 in the afternoon."""
    rise = 1.0 - abs(2.0 * ((unix_s - QUIETEST_S) % DAY_S) / DAY_S - 1.0)
    mood = wander(key, DAY_STREAM, 2.0 * unix_s / DAY_S)
    return 2.0 * rise * rise * (3.0 - 2.0 * rise) - 1.0 + DAY_TO_DAY * mood


@kernel
def _begin_spell(world: World) -> None:
    clock = world.clock[0]
    wave = daily_wave(clock.key, clock.start_unix_s + clock.tick * TICK_S)
    clock.day_level = max(1.0 + clock.noise * clock.daily_swing * (wave - clock.usual_wave), 0.0)
    for group in world.groups:
        stream = WEATHER_STREAMS + group.service * SLOTS + group.first_slot
        group.drift = clock.noise * DRIFT * wander(clock.key, stream, clock.tick / DRIFT_TICKS)
        if clock.weather > 0.0:
            _draw_luck(
                world, clock, world.services[group.service], group, subkey(~clock.key, stream, clock.tick)
            )


@inlined
def _draw_luck(world: World, clock: Clock, service: Service, group: Group, key: int) -> None:
    """The pods of a group have their own luck each, so the more there are, the more it evens out."""
    strength = clock.noise * clock.weather / math.sqrt(max(group.count, 1))
    cpu_s = service.cpu_s / group.running[Spec.CPU_CORES]
    calm = min(CALM_FROM / max(service.usual_pod_rate * cpu_s, CALM_FROM), 1.0) ** 2
    group.extra_work = strength * WORK_NOISE * calm * jitter(key, 0, 0)
    if service.queue_limit == 0.0:  # A consumer has no threads to spare.
        luck = uniform(key, 0, 1)
        group.disturbed = strength > 0.0 and luck > 1.0 - DISTURBANCES
        stall = DISTURBED_STALL if group.disturbed else strength * STALL_SHARE * 4.0 * luck**3
        group.stall_s = stall * (cpu_s + service.least_wait_s)
