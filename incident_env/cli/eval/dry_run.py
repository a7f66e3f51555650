"""`incident-env eval --dry-run`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TextIO

from incident_env.cli import terminal
from incident_env.evaluation.costs.budget import dollars
from incident_env.evaluation.costs.forecast import Forecast
from incident_env.evaluation.costs.prices import Prices
from incident_env.evaluation.plan import Plan
from incident_env.evaluation.run_store import RunStore
from incident_env.evaluation.runs import Run


def forecast_of(run: Run, plan: Plan, path: Path, prices: Prices) -> Forecast:
    with closing(RunStore(path, run, plan, prices)) as store:
        return Forecast(run, store, prices)


def print_forecast(forecast: Forecast, rpm: float | None, max_cost_usd: float | None, file: TextIO) -> None:
    console = terminal.console(file)
    heading = (
        f"{forecast.agent} (run {forecast.run_id}), DRY RUN: {forecast.missing:,} of {forecast.planned:,}"
    )
    console.print(terminal.one_line(f"{heading} episodes to play"), style="bold", soft_wrap=True)
    if forecast.expected.requests:
        bills = {"expected": forecast.expected, "at the step limit": forecast.at_step_limit}
        rows = [(name, *map("{:,}".format, counts), dollars(usd)) for name, (*counts, usd) in bills.items()]
        table = terminal.table(["estimate"], ["requests", "tokens in", "tokens out", "cost"], rows)
        console.print("", table, "")
    for remark in [*forecast.method, *_remarks(forecast, rpm, max_cost_usd)]:
        console.print(terminal.one_line(remark), soft_wrap=True)


def _remarks(forecast: Forecast, rpm: float | None, max_cost_usd: float | None) -> Iterator[str]:
    for model, price in forecast.prices.items():
        if price:
            yield f"Price of {model}: ${price.prompt:g} in, ${price.completion:g} out, for a million tokens."
        else:
            yield f"Price of {model}: unknown. State it as --price {model}=IN,OUT."
    if forecast.spent_usd:
        yield f"Already spent on this run: {dollars(forecast.spent_usd)}."
    if max_cost_usd and (forecast.spent_usd or 0) + (forecast.expected.cost_usd or 0) > max_cost_usd:
        yield f"--max-cost {dollars(max_cost_usd)} is likely to stop the run before its end."
    if rpm and forecast.expected.requests:
        yield f"The expected requests take {forecast.expected.requests / rpm:,.1f} minutes at --rpm {rpm:g}."
