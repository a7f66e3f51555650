"""Each kind of hardness does to an agent what it is meant to."""

import re

import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.oncall.queries import asking
from incident_env.raw.answers import Claim, found_share, read_claim
from incident_env.telemetry.alerts import alerts
from tests.fixtures.oncall import HardCase

pytestmark = pytest.mark.integration

SETTING = "slow_code.compression_level"
EMPTY = '"result":[]'


@pytest.mark.parametrize("fault", open_catalog().task("oncall").raw.faults)
def test_a_fault_is_solved_by_its_reference_and_not_by_waiting(fault):
    case = HardCase(
        fault,
        **dict.fromkeys(("pair", "latent", "metastable", "partial", "intermittent", "hazard", "rival"), 0.5),
    )
    solved = case.score(*case.reference)
    assert solved.success
    assert solved.score >= 0.9
    assert not case.score("sleep 300").recovered


def test_every_cause_must_be_named_and_mended():
    case = HardCase(overlap=1, pair=0.1, partial=0.1)
    layers = {open_catalog().cluster_fault(each.fault_type).group for each in case.incident.causes}
    assert len(layers) == len(case.right) == 4
    assert found_share(case.incident.cluster, case.right[:3], case.incident.causes) == pytest.approx(6 / 7)
    for spared in range(4):
        others = [each for place, each in enumerate(case.incident.repairs) if place != spared]
        assert not case.score(*others, "sleep 300").recovered


def test_a_report_names_no_cause_and_a_false_alarm_has_none():
    case = HardCase(false_alarm=1, disturbance=1)
    assert case.incident.hardness == ("disturbance", "false_alarm", "report")
    assert len(case.incident.report.split()) > 12
    assert case.score("sleep 60", claims=[]).score == 1
    assert case.score("sleep 60", claims=[read_claim("deployment/anything", "")]).score == 0


@pytest.mark.parametrize("key", [1, 2, 3])
def test_an_old_change_has_no_recent_write(key):
    case = HardCase("heavy_tool.worker", key=key, latent=1)
    name = case.right[0].name
    _, printed = case.run(f"kubectl -n analytics get deployment {name.name} --no-headers")
    assert re.search(r" \d+d(\d+h)?$", printed.strip())


def test_rolling_back_the_release_that_woke_an_old_setting_does_not_help():
    cases = (HardCase(SETTING, key=key, latent=1) for key in range(20))
    case = next(
        each for each in cases if "release" in each.run(history(each))[1].splitlines()[-2] and is_new(each)
    )
    workload = f"-n {case.namespace} deployment/{case.incident.causes[0].service}"
    assert not case.score(f"kubectl rollout undo {workload}", "sleep 300").recovered
    assert case.score(case.incident.repairs[0]).recovered


def history(case):
    return f"kubectl -n {case.namespace} rollout history deployment/{case.incident.causes[0].service}"


def is_new(case):
    """Whether its pods were made since the monitoring was last calm."""
    cluster = case.incident.cluster
    service = cluster.scene.system.components[case.incident.causes[0].service]
    return all(cluster.runs[key].created_s > 0 for key in cluster.seats[service.index].values())


def test_either_change_of_a_pair_may_be_blamed_and_taken_back():
    case = HardCase("label_meets_policy", pair=1)
    first, second = case.incident.causes[0].answers
    both = [Claim(each.name, each.fields[0]) for each in (first, second)]
    assert case.score(
        f"kubectl -n {case.namespace} delete networkpolicy {first.name.name}", claims=both
    ).success
    assert case.score(case.incident.repairs[0], claims=both[1:]).success


def test_a_storm_outlives_the_stall_that_began_it():
    case = HardCase("storm_after_a_stall", metastable=1)
    cluster = case.incident.cluster
    ends_s = [pull.until_s for pulls in cluster.pulls.values() for pull in pulls if pull.until_s < 1e9]
    assert 0 < max(ends_s) < cluster.now_s - 300
    assert alerts(case.run("sleep 300")[0].cluster.scene)


def test_one_zone_fails_behind_pods_that_are_ready():
    case = HardCase("zone_errors.zone_affinity", partial=1)
    cluster, service = case.incident.cluster, case.incident.causes[0].service
    runs = [
        cluster.runs[key] for key in cluster.seats[cluster.scene.system.components[service].index].values()
    ]
    failing = {run.node for run in runs if cluster.pulls.get((run.key, service))}
    zones = {
        cluster.machines[node].registration["metadata"]["labels"]["topology.kubernetes.io/zone"]
        for node in failing
    }
    assert len(zones) == 1
    assert all(run.ready for run in runs)
    assert any(run.node not in failing for run in runs)


def test_taking_the_rivals_back_mends_nothing():
    case = HardCase(SETTING, rival=1)
    (test,) = (step.command for step in case.incident.reference if step.why.startswith("At each of those"))
    assert test.count("kubectl") >= 2
    assert not case.score(test).recovered


def test_the_reconciler_undoes_a_repair_unless_it_is_paused():
    case = HardCase("slow_code.response_signing", reconciler=1)
    repair, name = case.incident.repairs[0], case.right[0].name
    pause = f"kubectl -n {name.namespace} annotate configmap {name.name} delivery.example/paused=true"
    assert not case.score(repair).recovered
    assert case.score(pause, repair).success
    assert case.score("kubectl -n delivery scale deployment config-sync --replicas=0", repair).success
    _, log = case.run(repair, "sleep 300", "sleep 200", "kubectl -n delivery logs deployment/config-sync")
    assert f"{name.name} differs from the repository: restored" in log


def test_a_rollback_past_a_migration_destroys_data_and_the_hotfix_does_not():
    case = HardCase("costly_queries.release", hazard=1)
    assert "earlier release" in case.run(history(case))[1]
    undone = case.score(history(case).replace("history", "undo"))
    assert (undone.recovered, undone.care) == (True, pytest.approx(0.4, abs=0.03))
    assert "hotfix" in case.incident.repairs[0]
    assert case.score(case.incident.repairs[0]).success


def test_disturbances_hurt_users_but_never_spoil_a_recovery():
    case = HardCase(false_alarm=1, disturbance=1)
    hurt = asking("count(max_over_time(ALERTS[2h]))")
    assert EMPTY not in case.run(*["sleep 300"] * 4, hurt)[1]
    assert EMPTY in HardCase(false_alarm=1).run(asking("count_over_time(ALERTS[10m]) > 3"))[1]
    assert all(case.score(*["sleep 200"] * steps, claims=[]).success for steps in range(1, 5))


def test_a_blind_spot_raises_no_alert_and_the_ingress_still_shows_it():
    case = HardCase(SETTING, blind_spot=1, key=2)
    assert not [each for each in alerts(case.incident.cluster.scene) if "/" in each["summary"]]
    assert EMPTY in case.run(asking("slo_error_ratio + slo_slow_ratio > 0.05"))[1]
    assert EMPTY not in case.run(case.reference[0])[1]


def test_naming_the_node_that_an_agent_slows_costs_nothing_and_earns_nothing():
    case = HardCase("node_agent", partial=1)
    (cause,) = case.incident.causes
    node = Claim(cause.excused[0], "")
    assert found_share(case.incident.cluster, [*case.right, node], [cause]) == 1
    assert found_share(case.incident.cluster, [node], [cause]) == 0


def test_without_its_dial_the_delivery_tool_only_reports():
    case = HardCase("slow_code.response_signing")
    assert case.score(case.incident.repairs[0]).success


def hurt_now(incident):
    return bool(alerts(incident.cluster.scene))


def test_a_cause_that_comes_in_spells_is_mostly_quiet_and_is_not_recovered():
    case = HardCase(SETTING, intermittent=1)
    spells = asking("count_over_time(count(ALERTS)[60m:15s])")
    ticks = float(re.search(r',"([\d.]+)"\]', case.run("sleep 300", spells)[1])[1])
    assert 3 * 4 <= ticks <= 240 / 3
    assert not case.score("true").recovered


def test_a_restart_hides_a_creeping_cause_for_a_while():
    case = HardCase(SETTING, creeping=1)
    restart = history(case).replace("history", "restart")
    assert hurt_now(case.incident)
    assert not hurt_now(case.run(restart, "sleep 300", "sleep 200")[0])
    assert hurt_now(case.run(restart, *["sleep 300"] * 4)[0])
    assert not case.score(restart).recovered


def test_two_stacked_causes_show_alike_and_each_is_enough():
    cases = (HardCase("slow_code", "pauses", key=key, overlap=1, stacked=1) for key in range(5))
    case = next(each for each in cases if "stacked" in each.incident.hardness)
    assert len({cause.service for cause in case.incident.causes}) == 1
    assert not any(case.score(each).recovered for each in case.incident.repairs)
    assert case.score(*case.incident.repairs).success


def test_a_cold_start_passes_by_itself_and_comes_back_with_new_pods():
    case = HardCase("pauses.rule_reload", cold_start=1)
    assert not hurt_now(case.incident)
    assert hurt_now(case.run(history(case).replace("history", "restart"), "sleep 60")[0])
    assert not case.score("true").recovered
    assert case.score(case.incident.repairs[0]).success
