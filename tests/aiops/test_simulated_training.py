"""The baselines on what the simulator writes, and on a real recording after that."""

import pytest

from incident_env.aiops import evaluate, open_dataset
from incident_env.aiops.baselines import BASELINES
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import load_plan
from incident_env.aiops.scoring import SCORERS

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("workbench")]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "training"
    # A well-watched site with quiet between its faults, since the detectors need that to learn from.
    (campaign,) = (plan := load_plan("training")).fields()["campaigns"]
    del campaign["behaviors"]["early_return"]
    campaign |= {"count": 64, "duration": ["3m", "5m"], "gap": "6m"}
    plan = plan.edited(monitoring={}, traffic_range=1, campaigns=[campaign])
    generate_dataset(plan, folder, until="6h", layout="parquet", trace_rate=0.0005)
    return folder


@pytest.mark.parametrize("baseline", BASELINES)
def test_a_baseline_beats_chance(baseline, simulated):
    found = evaluate(baseline, simulated)
    measure = "average_precision" if found.task == "detection" else SCORERS[found.task].RANKED_BY
    assert found.failure is None
    assert found.measures[measure] > found.chance[measure] + 0.05


def test_a_localiser_trained_on_simulated_faults_finds_real_causes(simulated, outside_data):
    found = evaluate("evidence-ranker", open_dataset(outside_data / "nezha"), train=simulated)
    assert (found.failure, len(found.cases)) == (None, 24)
    assert found.measures["accuracy@1"] >= 0.8
