"""Stray requests: the few from outside the system that meet a healthy service's chronic conditions.

They are what an old client with an expired certificate sends, or a report that holds a lock for a moment.
No user waits for them, so they are added to the frames, from which every view then has them alike.
"""

from incident_env.catalog.conditions import EFFECTS, OWN_CONDITIONS, Effect
from incident_env.engine.jit import inlined
from incident_env.engine.noise import WEAR_STREAMS, uniform
from incident_env.engine.state import Clock, Operation, Service

STRAY_RATES = (0.01, 0.035)  # a second, for each chronic condition
RAREST = 1e-4  # share of the traffic. A dashboard would not show less.
BUDGET = 0.2  # share of the error objective that they may take between them
SLOWER, LEAST_DELAY_S = 8.0, 0.05  # A delayed one waits this many times the usual time, and at least this.


@inlined
def size_strays(clock: Clock, service: Service) -> None:
    service.failing_strays = service.slow_strays = 0
    if service.chronic == 0 or service.offered == 0.0:
        return
    for condition in range(OWN_CONDITIONS):
        if service.chronic >> condition & 1:
            service.slow_strays += EFFECTS[condition] == Effect.DELAYS
            service.failing_strays += EFFECTS[condition] != Effect.DELAYS
    luck = uniform(clock.key, WEAR_STREAMS + service.first_operation, -1)
    rate = STRAY_RATES[0] + luck * (STRAY_RATES[1] - STRAY_RATES[0])
    most = BUDGET * clock.error_objective / (service.failing_strays + service.slow_strays)
    service.stray_share = min(max(rate / service.offered, RAREST), most)


@inlined
def stray_rate(service: Service) -> float:
    """How many a second meet each of its chronic conditions. Those to a service that is down meet none."""
    return service.stray_share * min(service.served, service.usual_pod_rate * service.usual_replicas)


@inlined
def stray_delay_s(operation: Operation) -> float:
    return max(SLOWER * operation.usual_s, LEAST_DELAY_S)
