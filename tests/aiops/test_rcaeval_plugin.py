"""The example plug-in, with the real RCAEval in an environment of its own."""

from pathlib import Path

import pytest

from incident_env.aiops import evaluate
from incident_env.aiops.generation import generate_dataset
from incident_env.aiops.plans import Plan

pytestmark = [pytest.mark.integration, pytest.mark.usefixtures("workbench")]

PLUGIN = Path(__file__).parents[2] / "examples" / "rcaeval_plugin"


def test_both_methods_find_a_stressed_service_in_either_layout(tmp_path, monkeypatch):
    monkeypatch.setenv(
        "PIP_COMPILE", "false"
    )  # Compiling modules that are never imported is most of the cost.
    stress = {"target": "cartservice", "start": "10m", "duration": "5m", "behaviors": "cpu_stress"}
    plan = Plan.parse(topology="online-boutique", duration="16m", replicas=1, traffic=0.125, faults=[stress])
    for method, layout in (("baro", "rcaeval"), ("nsigma", "parquet")):
        generate_dataset(plan, tmp_path / layout, layout=layout, trace_rate=0, logs=False)
        found = evaluate(f"{PLUGIN}:{method}", tmp_path / layout, train_share=0)
        assert (found.failure, found.cases["rank"].to_list()) == (None, [1])
