"""A peak of traffic that is higher than any in the monitoring's memory, and that a healthy system takes."""

from incident_env.catalog.vocabulary import Lever
from incident_env.engine.state import NONE
from incident_env.engine.tables import array
from incident_env.engine.weather import DAY_TO_DAY
from incident_env.kube.cluster import Cluster
from incident_env.world.inputs import Pull

ABOVE_THE_PAST = 1.12  # times the traffic of the busiest hour
RISES_FOR_S = 180.0


def bring_peak(cluster: Cluster, highest_s: float) -> None:
    assert cluster.ingress
    clock = array(cluster.scene.wiring.clock)[0]
    busiest = 1.0 + float(clock["daily_swing"] * (1.0 + DAY_TO_DAY - clock["usual_wave"]))
    size, since_s = ABOVE_THE_PAST * busiest - 1.0, highest_s - RISES_FOR_S
    cluster.set_pulls(
        bring_peak, (Pull(Lever.TRAFFIC, size, cluster.ingress.index, NONE, since_s, RISES_FOR_S),)
    )
