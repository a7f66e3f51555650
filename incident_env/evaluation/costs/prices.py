"""What a model's tokens cost: as the user states it, or as litellm lists it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from incident_env.episode.records import Record, Turn
from incident_env.llm.litellm_import import load_litellm

_MILLION = 1_000_000

_Turn = TypeVar("_Turn", bound=Turn)


class Price(NamedTuple):
    """In US dollars for a million tokens."""

    prompt: float
    completion: float

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        return (self.prompt * prompt_tokens + self.completion * completion_tokens) / _MILLION


@dataclass(frozen=True)
class Prices:
    stated: Mapping[str, Price] = field(default_factory=dict)  # these overrule a recorded cost
    listed: Mapping[str, Price] = field(default_factory=dict)  # these only fill in a missing one

    def of(self, model: str | None) -> Price | None:
        return self.stated.get(model or "") or self.listed.get(model or "")

    def priced(self, turn: _Turn) -> _Turn:
        price = self.of(turn.model)
        uncounted = not (turn.prompt_tokens or turn.completion_tokens)  # which does not make it free
        if price is None or uncounted or (turn.cost_usd is not None and turn.model not in self.stated):
            return turn
        return turn.model_copy(update={"cost_usd": price.of(turn.prompt_tokens, turn.completion_tokens)})

    def applied(self, record: Record, judge: str | None) -> Record:
        if not (self.stated or self.listed):
            return record
        changes: dict[str, object] = {"steps": [self.priced(step) for step in record.steps]}
        if judged := judges_turn(record, judge):
            changes["judge_usage"] = self.priced(judged).model_dump(
                include=judged.model_fields_set - {"model"}
            )
        return record.model_copy(update=changes)


def listed_prices(models: Iterable[str]) -> dict[str, Price]:
    """Of those models that litellm's own table has. Its look-up functions may ask a provider."""
    prices = {}
    for model in models:
        table = load_litellm().model_cost
        provider, _, name = model.partition("/")
        entry = table.get(model) or {}
        if not entry and table.get(name, {}).get("litellm_provider") == provider:
            entry = table[name]
        per_token = [entry.get(f"{side}_cost_per_token") or 0 for side in ("input", "output")]
        if any(per_token):  # zero stands for unknown there too
            prices[model] = Price(*(round(usd * _MILLION, 9) for usd in per_token))
    return prices


def model_turns(turns: Iterable[Turn]) -> list[Turn]:
    """Those in which a model was asked."""
    return [turn for turn in turns if turn.model or turn.prompt_tokens or turn.cost_usd]


def judges_turn(record: Record, judge: str | None = None) -> Turn | None:
    usage = getattr(record, "judge_usage", None)
    return Turn.model_validate({**usage, "model": judge}) if usage else None
