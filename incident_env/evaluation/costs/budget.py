"""A limit on what a run may cost. It holds episodes back, and never abandons one that is partly paid for."""

from collections.abc import Iterable

from incident_env.errors import InputError
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.costs.spending import Spending
from incident_env.evaluation.entries import Entry

_ROUNDING_USD = 1e-9


def require_prices(models: Iterable[str], prices: Prices) -> None:
    if unpriced := [model for model in models if prices.of(model) is None]:
        raise InputError(_no_price(unpriced))


class Budget:
    def __init__(self, limit_usd: float, spending: Spending) -> None:
        if spending.unpriced:
            raise InputError(_no_price(spending.unpriced))
        self._limit_usd = limit_usd
        self._spending = spending
        self._unmetered: str | None = None

    def objection(self, under_way: int) -> str | None:
        """Why one more episode may not start, if it and those under way are as dear as the dearest so far."""
        spent_usd, dearest_usd = self._spending.known_usd, self._spending.dearest_episode_usd
        if self._spending.unpriced:
            return _no_price(self._spending.unpriced)
        if self._unmetered:
            return f"--max-cost cannot be kept, since no tokens were reported for {self._unmetered}"
        if dearest_usd is None and under_way:
            return "the cost of an episode is not known yet"
        if spent_usd + (under_way + 1) * (dearest_usd or 0.0) > self._limit_usd + _ROUNDING_USD:
            spent = f"the run has spent {dollars(spent_usd)} of --max-cost {dollars(self._limit_usd)}"
            return f"{spent}, and an episode has cost up to {dollars(dearest_usd)}" if dearest_usd else spent
        return None

    def check_metering(self, entry: Entry) -> None:
        """A provider that counts no tokens would look free for ever."""
        self._unmetered = entry.unmetered or self._unmetered


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:,.2f}" if usd >= 1 else f"${usd:.4f}"


def _no_price(models: Iterable[str]) -> str:
    model = min(models)
    return (
        f"--max-cost needs the price of {model}, which is unknown: "
        f"state it as --price {model}=IN,OUT in US dollars for a million tokens"
    )
