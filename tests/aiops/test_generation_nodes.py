"""Which pods a fault reaches, by the nodes that the dataset itself names."""

import polars as pl
import pytest

from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan

START = 1_767_571_200
FORMS = {
    "hot_node": {"seats": ["node"], "levers": {"idle_work": 0.95}},
    "noisy_neighbour": {
        "seats": ["revision"],
        "peer": {"kinds": ["service"], "side": "neighbour", "levers": {"idle_work": 0.95}},
    },
}


@pytest.fixture
def pods(write_catalog, tmp_path):
    """Each pod's node, and those whose CPU is pinned in the fault's minute and not in the next."""

    def under(target, behaviors):
        files = {
            f"faults/{name}.yaml": {
                "summary": "-",
                "signature": "-",
                "forms": [{"kinds": ["service"]} | form],
            }
            for name, form in FORMS.items()
        }
        fault = {"target": target, "start": "1m", "duration": "1m", "behaviors": behaviors}
        plan = Plan.parse(topology="online-boutique", duration="3m", faults=[fault])
        generate_dataset(plan, tmp_path / "data", catalog=write_catalog(files, "mine"), logs=False)
        rows = pl.read_csv(
            tmp_path / "data/metric/container/kpi_container_cpu_cfs_throttled_periods_total.csv"
        )
        names = pl.col("cmdb_id").str.splitn(".", 2).struct.rename_fields(["node", "pod"])
        rows = rows.with_columns(names, step=pl.col("value").diff().over("cmdb_id")).unnest("cmdb_id")
        nodes = dict(rows.select("pod", "node").unique().iter_rows())
        assert len(nodes) == rows["node", "pod"].n_unique()  # None has moved.
        during, after = (
            set(rows.filter(pl.col("step") > 75, timestamp=START + at)["pod"]) for at in (120, 180)
        )
        assert not after
        return nodes, during

    return under


def test_a_chaos_tools_fault_stays_in_its_pod(pods):
    assert pods("adservice-1", "cpu_stress")[1] == {"adservice-1"}


def test_a_fault_of_a_node_strikes_every_pod_there(pods):
    nodes, pinned = pods("adservice-1", "hot_node")
    assert pinned == {pod for pod, node in nodes.items() if node == nodes["adservice-1"]}
    assert len(pinned) > 2


@pytest.mark.parametrize("peer", ["emailservice", "cartservice", "paymentservice"])
def test_a_noisy_neighbour_strikes_the_others_on_its_node_and_its_peer_is_one(pods, peer):
    nodes, pinned = pods("adservice-1", {"noisy_neighbour": {"peer": peer}})
    beside = {pod for pod, node in nodes.items() if node == nodes["adservice-1"]}
    assert pinned == {pod for pod in beside if not pod.startswith("adservice")}
    assert any(pod.startswith(peer) for pod in pinned)
