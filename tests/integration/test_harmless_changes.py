"""The changes among which a fault is made do no harm, and nothing in an object tells them from the fault."""

from collections import Counter

import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.incidents.sites import Address
from incident_env.kube import loop
from incident_env.kube.api.kinds import KINDS
from incident_env.kube.api.objects import annotations_of
from incident_env.raw.changes import Change
from incident_env.raw.places import raw_site_at
from incident_env.raw.recovery import lasts, stays_well
from incident_env.raw.scenario import RawScenario
from incident_env.world.draws import Draws
from tests.fixtures.raw import variants

pytestmark = pytest.mark.integration

HARMLESS = variants(harmless=True)


@pytest.mark.parametrize("name", HARMLESS)
def test_a_harmless_change_leaves_users_well(name):
    catalog, variant, draws = open_catalog(), HARMLESS[name], Draws(1)
    target = variant.target or catalog.cluster_fault(name.partition(".")[0]).target
    system, places = next(
        (system, places)
        for system in ("sock-shop", "online-boutique", "hotel-reservation", "otel-demo")
        if (places := raw_site_at(catalog, Address(system)).places(target))
    )
    incident = RawScenario(catalog, "sandbox", "train", system, ()).start(1)
    before = incident.cluster.store.version
    Change(incident.cluster, variant, draws.choice(places), draws).make()
    assert incident.cluster.store.version > before
    loop.advance(incident.cluster, 8)
    assert stays_well(incident.cluster)
    assert lasts(incident.cluster, incident.twins.healthy)


def test_no_manager_or_annotation_marks_the_object_at_fault():
    scenario = RawScenario(open_catalog(), "kubernetes", "train", None, ())
    guilty, innocent = Counter(), Counter()
    for key in range(40):
        incident = scenario.start(key)
        blamed = {answer.name for answer in incident.causes[0].answers}
        seen = {True: set(), False: set()}
        for kind in KINDS:
            for whole in incident.cluster.store.every(kind):
                metadata = whole["metadata"]
                marks = {
                    *annotations_of(whole),
                    *(each["manager"] for each in metadata.get("managedFields", ())),
                }
                name = metadata.get("namespace", ""), kind, metadata["name"]
                seen[name in blamed] |= marks
        guilty.update(seen[True])
        innocent.update(seen[False])
    assert len(guilty) > 3
    assert {mark for mark, count in guilty.items() if count > max(innocent[mark], 1)} == set()
