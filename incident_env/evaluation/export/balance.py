"""As many episodes of each fault type as the rarest has."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator

from incident_env.episode.records import Record
from incident_env.episode.trajectories import line_of, parse_record
from incident_env.evaluation.export.counts import Counts, fault_types_of
from incident_env.evaluation.export.rows import incident_of, usable_steps

_TABLES = """
CREATE TABLE candidates (id INTEGER PRIMARY KEY, draw BLOB UNIQUE, line BLOB);
CREATE TABLE causes (episode INTEGER, fault_type TEXT, PRIMARY KEY (episode, fault_type)) WITHOUT ROWID;
CREATE INDEX by_fault_type ON causes (fault_type);
CREATE TABLE kept (episode INTEGER PRIMARY KEY);
"""

_RAREST_FIRST = "SELECT fault_type, COUNT(*) FROM causes GROUP BY fault_type ORDER BY 2, 1"

# By a hash and not by score, or only the easiest incidents of a common type would be left.
_NOT_YET_KEPT = """
SELECT id FROM causes JOIN candidates ON id = episode
WHERE fault_type = ? AND id NOT IN kept ORDER BY draw
"""


def balanced(records: Iterable[Record], scratch: sqlite3.Connection, counts: Counts) -> Iterator[Record]:
    """In the order that they came. An episode with several causes counts for the type of each."""
    scratch.executescript(_TABLES)
    candidates = 0
    for record in records:
        _store(record, scratch)
        candidates += 1
    supply = scratch.execute(_RAREST_FIRST).fetchall()
    taken: Counter[str] = Counter()
    for fault_type, _ in supply:
        _fill(fault_type, supply[0][1], taken, scratch)
    if surplus := candidates - scratch.execute("SELECT COUNT(*) FROM kept").fetchone()[0]:
        counts.left_out["surplus"] = surplus
    for (line,) in scratch.execute("SELECT line FROM candidates WHERE id IN kept ORDER BY id"):
        yield parse_record(line.decode())


def _store(record: Record, scratch: sqlite3.Connection) -> None:
    """A repeat of an episode is not stored: its rows would be dropped, and leave its type short."""
    played = json.dumps([incident_of(record), [step.action for step in usable_steps(record)]])
    stored = (hashlib.sha256(played.encode()).digest(), line_of(record))
    added = scratch.execute("INSERT OR IGNORE INTO candidates VALUES (NULL, ?, ?)", stored)
    if added.rowcount:
        causes = ((added.lastrowid, ascii(name)) for name in fault_types_of(record))
        scratch.executemany("INSERT INTO causes VALUES (?, ?)", causes)


def _fill(fault_type: str, quota: int, taken: Counter[str], scratch: sqlite3.Connection) -> None:
    """An episode that puts another of its types over the quota is taken only when there is no other."""
    for may_overshoot in (False, True):
        for (episode,) in scratch.execute(_NOT_YET_KEPT, (fault_type,)).fetchall():
            if taken[fault_type] >= quota:
                return
            causes = scratch.execute("SELECT fault_type FROM causes WHERE episode = ?", (episode,))
            names = [name for (name,) in causes]
            if may_overshoot or all(taken[name] < quota for name in names):
                scratch.execute("INSERT INTO kept VALUES (?)", (episode,))
                taken.update(names)
