"""The same writes go to our control plane and to a real one. docs/control-plane.md has the method."""

import pytest

from tests.integration.oracle import written_admission, written_placement, written_workloads
from tests.integration.oracle.comparing import TRIES, differences
from tests.integration.oracle.drawn import drawn
from tests.integration.oracle.real import real_plane
from tests.kube.sandboxes import founded

pytestmark = pytest.mark.integration

WRITTEN = [*written_workloads.SEQUENCES, *written_admission.SEQUENCES, *written_placement.SEQUENCES]
SEQUENCES = [*WRITTEN, *map(drawn, range(200))]


@pytest.fixture(scope="module")
def found():
    with real_plane() as plane:
        return differences(founded(), plane, SEQUENCES)


@pytest.mark.parametrize("name", [each.name for each in SEQUENCES])
def test_a_sequence_ends_as_on_the_real_control_plane(found, name):
    assert len(found[name]) < TRIES, "\n\n".join(found[name])


def test_few_sequences_need_a_second_try(found):
    raced = {name: tries for name, tries in found.items() if tries}
    assert len(raced) <= 0.05 * len(SEQUENCES), raced
