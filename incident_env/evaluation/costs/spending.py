"""All that a run has paid for, whether or not it ended in an episode that counts.

Episodes that were cut short leave no record, so their tokens are kept beside the trajectories, in FILE.spent.
"""

import logging
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from incident_env.episode.records import Turn
from incident_env.evaluation.costs.prices import Prices, model_turns
from incident_env.evaluation.runs import Run
from incident_env.files import decode

_BILLED = {"model", "prompt_tokens", "completion_tokens", "cost_usd"}

_log = logging.getLogger(__name__)


class _WrittenOff(Turn):
    run_id: str


class Spending:
    def __init__(self, trajectories: Path, run: Run, prices: Prices) -> None:
        self.known_usd = 0.0
        self.dearest_episode_usd: float | None = None  # with its judging
        self.unpriced: set[str] = set()  # models whose tokens are not in `known_usd`
        self._uncounted = False  # whether some reply came with no count of its tokens
        self._path = Path(f"{trajectories}.spent")
        self._run = run
        self._prices = prices
        self._charge([turn for turn in self._written_off() if turn.run_id == run.id])

    @property
    def total_usd(self) -> float | None:
        return None if self.unpriced or self._uncounted else round(self.known_usd, 9)

    def add(self, turns: list[Turn]) -> None:
        """Count the turns of a recorded episode, its judge's among them."""
        cost_usd = self._charge(turns)
        self.dearest_episode_usd = max(cost_usd, self.dearest_episode_usd or 0.0)

    def write_off(self, turns: list[Turn]) -> None:
        """Count the turns of an episode that will have no record."""
        self._charge(turns)
        lines = [
            _WrittenOff(run_id=self._run.id, **turn.model_dump(include=_BILLED)).model_dump_json(
                exclude_unset=True
            )
            for turn in map(self._prices.priced, model_turns(turns))
        ]
        if lines:
            with self._path.open("ab", buffering=0) as file:  # one write, which no other process can split
                file.write("\n".join([*lines, ""]).encode())

    def _charge(self, turns: list[Turn]) -> float:
        cost_usd = 0.0
        for turn in map(self._prices.priced, model_turns(turns)):
            if turn.cost_usd is not None:
                cost_usd += turn.cost_usd
            elif turn.prompt_tokens or turn.completion_tokens:
                self.unpriced.add(turn.model or "the agent's model")
            else:
                self._uncounted = True
        self.known_usd += cost_usd
        return cost_usd

    def _written_off(self) -> Iterator[_WrittenOff]:
        text = decode(self._path.read_bytes()) if self._path.exists() else ""
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                if line.strip():
                    yield _WrittenOff.model_validate_json(line)
            except ValidationError:
                _log.warning("%s, line %d: passing over a damaged line", self._path, number)
