"""Preference pairs: where two episodes of one incident part ways, the action that ended better is chosen."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator

from incident_env.episode.records import Record
from incident_env.evaluation.export_rows import Transcript, transcript
from incident_env.llm.schemas import Json

_TABLES = """
CREATE TABLE episodes (id INTEGER PRIMARY KEY, agent TEXT, messages TEXT);
CREATE TABLE branches (
    fork BLOB, action TEXT, score REAL, episode INTEGER, position INTEGER, PRIMARY KEY (fork, action)
) WITHOUT ROWID;
"""

# A branch is worth the best score reached through it, so a later blunder does not count against it.
_KEEP_BEST = """
INSERT INTO branches VALUES (?, ?, ?, ?, ?) ON CONFLICT (fork, action) DO UPDATE
SET score = excluded.score, episode = excluded.episode WHERE excluded.score > score
"""

_PAIRS = """
WITH best AS (SELECT fork, MAX(score) AS score, episode, position FROM branches GROUP BY fork)
SELECT best.episode, worse.episode, best.position
FROM best JOIN branches AS worse ON worse.fork = best.fork AND worse.score < best.score
WHERE best.score >= ? ORDER BY best.episode, best.position, worse.episode
"""


class Forks:
    """Every prompt that any episode met, with the actions taken from there. Kept on disk, not in memory."""

    def __init__(self, scratch: sqlite3.Connection, reasoning: bool) -> None:
        self._scratch = scratch
        self._reasoning = reasoning
        scratch.executescript(_TABLES)

    def add(self, record: Record) -> None:
        bare = transcript(record, "dpo", reasoning=False)
        worded = transcript(record, "dpo", reasoning=True) if self._reasoning else bare
        stored = (json.dumps(record.agent), json.dumps(worded.messages))
        episode = self._scratch.execute("INSERT INTO episodes VALUES (NULL, ?, ?)", stored).lastrowid
        branches = (
            (fork, bare.messages[position]["content"], record.final_score, episode, position)
            for fork, position in _forks(record, bare)
        )
        self._scratch.executemany(_KEEP_BEST, branches)

    def pairs(self, min_score: float) -> Iterator[tuple[str, Json]]:
        """At each fork, the best action against each one that did worse, with the agent that took it."""
        for better, worse, position in self._scratch.execute(_PAIRS, (min_score,)):
            agent, chosen = self._episode(better)
            _, rejected = self._episode(worse)
            row = {
                "prompt": chosen[:position],
                "chosen": [chosen[position]],
                "rejected": [rejected[position]],
            }
            yield agent, row

    def _episode(self, episode: int) -> tuple[str, list[Json]]:
        query = "SELECT agent, messages FROM episodes WHERE id = ?"
        agent, messages = self._scratch.execute(query, (episode,)).fetchone()
        return json.loads(agent), json.loads(messages)


def _forks(record: Record, bare: Transcript) -> Iterator[tuple[bytes, int]]:
    """For each action, a hash of the incident and of all that came before it, and its position."""
    incident = (
        record.world_version,
        record.task_id,
        record.split,
        record.seed,
        record.arguments.get("salt_hash"),
    )
    prefix = hashlib.sha256(json.dumps(incident).encode())
    for position, message in enumerate(bare.messages):
        if message["role"] == "assistant":
            yield prefix.digest(), position
        prefix.update(json.dumps(message).encode())
