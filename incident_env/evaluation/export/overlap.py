"""How much of a task's `test` split an export gives away, although the two share no incident."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from incident_env.episode.actions import GIVE_UP, Action
from incident_env.episode.arguments import Arguments
from incident_env.episode.records import Record, Result
from incident_env.errors import errors_in

TEST_INCIDENTS = 100  # of each task

_Outline = tuple[frozenset[str], frozenset[tuple[str, str]]]  # the services, and each cause with its type


def compared(records: Iterable[Record], catalog: Path | None, overlap: dict[str, int]) -> Iterator[Record]:
    """Pass the records on, and count by task the test incidents that have the outline of any of them."""
    unmatched: dict[str, Counter[_Outline]] = {}
    for record in records:
        if not record.withheld:
            if record.task_id not in unmatched:
                unmatched[record.task_id] = Counter(_test_outlines(record.task_id, catalog))
            outline = _outline(record.briefing_data["services"] or record.health, record.result)
            twins = unmatched[record.task_id].pop(outline, 0)
            overlap[record.task_id] = overlap.get(record.task_id, 0) + twins
        yield record


def _test_outlines(task_id: str, catalog: Path | None) -> Iterator[_Outline]:
    from incident_env.episode.episode import Episode  # loads the simulator, which no other export needs

    with errors_in("--check-overlap"):
        for seed in range(TEST_INCIDENTS):
            episode = Episode(Arguments.parse(task_id=task_id, split="test", catalog=catalog), seed)
            result = episode.step(Action(GIVE_UP)).result
            assert result is not None
            yield _outline(episode.scene.system.components, result)


def _outline(services: Iterable[str], result: Result) -> _Outline:
    causes = frozenset((cause.service, cause.fault_type) for cause in result.causes)
    return frozenset(services), causes
