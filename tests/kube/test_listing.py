import pytest

from incident_env.catalog.loader import open_catalog
from incident_env.kube import loop
from incident_env.kube.api.kinds import POD
from incident_env.kube.connection import Connection
from incident_env.kube.printing.tables import TABLES
from incident_env.raw.scenario import raw_scenario_of


@pytest.mark.parametrize("fault", ["memory_limit_too_low", "init_container_fails", "daemon_down"])
def test_pods_that_are_listed_for_a_table_have_the_rows_of_whole_ones(fault):
    cluster = raw_scenario_of(open_catalog(), "kubernetes", "train", "sock-shop", (fault,)).start(1).cluster
    client, row = Connection(cluster), TABLES[POD].row
    loop.advance(cluster, 4)
    brief, whole = client.select(POD, "", for_table=True), client.select(POD, "")
    assert brief != whole
    assert [row(each, client.now_unix_s) for each in brief] == [
        row(each, client.now_unix_s) for each in whole
    ]
