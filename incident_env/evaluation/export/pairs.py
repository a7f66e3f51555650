"""Preference pairs: where two episodes of one incident part ways, the action that ended better is chosen."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator

from incident_env.episode.records import Record
from incident_env.evaluation.branch_marks import branched_at
from incident_env.evaluation.export.rows import Source, Transcript, incident_of, transcript
from incident_env.evaluation.export.selection import Selection
from incident_env.llm.schemas import Json
from incident_env.llm.settings import Prompt

_TABLES = """
CREATE TABLE episodes (id INTEGER PRIMARY KEY, source TEXT, good INTEGER, messages TEXT);
CREATE TABLE choices (
    fork BLOB, action TEXT, score REAL, episode INTEGER, position INTEGER, argued TEXT,
    PRIMARY KEY (fork, action)
) WITHOUT ROWID;
"""

# An action is worth the best score reached through it, so a later blunder does not count against it.
# A branch's mistake has no episode. It is never chosen, and gives way to an agent that took that action.
# It was kept for ending worse than its source, if only by taking longer, so it loses at an equal score.
_KEEP_BEST = """
INSERT INTO choices VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (fork, action) DO UPDATE
SET score = excluded.score, episode = excluded.episode, argued = excluded.argued
WHERE (excluded.episode NOT NULL, excluded.score) > (episode NOT NULL, score)
"""

_PAIRS = """
WITH best AS (
    SELECT fork, action, MAX(score) AS score, episode, position FROM choices
    WHERE episode NOT NULL GROUP BY fork
)
SELECT best.episode, best.action, worse.episode, worse.action, worse.argued, best.position
FROM best JOIN choices AS worse ON worse.fork = best.fork
    AND (worse.score, worse.episode NOT NULL) < (best.score, TRUE)
JOIN episodes ON episodes.id = best.episode AND good
ORDER BY best.episode, best.position, worse.episode, worse.action
"""


class Forks:
    """Every prompt that any episode met, with the actions taken from there. Kept on disk, not in memory."""

    def __init__(
        self, scratch: sqlite3.Connection, selection: Selection, reasoning: bool, prompt: Prompt
    ) -> None:
        self._selection = selection
        self._scratch = scratch
        self._reasoning = reasoning
        self._prompt = prompt
        scratch.executescript(_TABLES)

    def _add(self, record: Record) -> None:
        bare = transcript(record, "dpo", reasoning=False, prompt=self._prompt)
        mistake = branched_at(record)
        episode = None if mistake else self._store(record, bare)
        argued = self._argued(record, mistake) if mistake and self._reasoning else None
        choices = (
            (fork, bare.messages[position]["content"], record.final_score, episode, position, argued)
            for step, (fork, position) in zip(bare.steps, _forks(record, bare), strict=True)
            if not mistake or step == mistake
        )
        self._scratch.executemany(_KEEP_BEST, choices)

    def pairs(self, records: Iterable[Record]) -> Iterator[tuple[Source, Json]]:
        """At each fork, the best action against each one that did worse, with the episode that took it."""
        for record in records:
            self._add(record)
        for better, action, worse, worse_action, argued, position in self._scratch.execute(_PAIRS):
            source, messages = self._episode(better)
            chosen = messages[position]
            if argued:
                rejected = chosen | {"content": argued}
            elif worse is None:  # it gets the chosen side's reasoning, or any reasoning would mark the winner
                rejected = chosen | {"content": chosen["content"].removesuffix(action) + worse_action}
            else:
                rejected = self._episode(worse)[1][position]
            yield source, {"prompt": messages[:position], "chosen": [chosen], "rejected": [rejected]}

    def _argued(self, branch: Record, mistake: int) -> str | None:
        """A branch's mistake with its reasoning, if it has any of its own."""
        worded = transcript(branch, "dpo", reasoning=True, prompt=self._prompt)
        for step, position in zip(worded.steps, worded.decisions(), strict=True):
            if step == mistake and branch.steps[mistake - 1].reasoning:
                return str(worded.messages[position]["content"])
        return None

    def _store(self, record: Record, bare: Transcript) -> int | None:
        worded = transcript(record, "dpo", reasoning=True, prompt=self._prompt) if self._reasoning else bare
        stored = (
            json.dumps(Source.of(record)),
            not self._selection.shortfall(record),
            json.dumps(worded.messages),
        )
        return self._scratch.execute("INSERT INTO episodes VALUES (NULL, ?, ?, ?)", stored).lastrowid

    def _episode(self, episode: int) -> tuple[Source, list[Json]]:
        query = "SELECT source, messages FROM episodes WHERE id = ?"
        source, messages = self._scratch.execute(query, (episode,)).fetchone()
        return Source(*json.loads(source)), json.loads(messages)


def _forks(record: Record, bare: Transcript) -> Iterator[tuple[bytes, int]]:
    """For each action, a hash of the incident and of all that came before it, and its position."""
    prefix = hashlib.sha256(incident_of(record).encode())
    for position, message in enumerate(bare.messages):
        if message["role"] == "assistant":
            yield prefix.digest(), position
        prefix.update(json.dumps(message).encode())
