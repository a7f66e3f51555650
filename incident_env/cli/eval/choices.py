"""What `eval`'s flags choose. A flag that would have no effect is refused, never ignored."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from incident_env.catalog.loader import open_catalog
from incident_env.episode.arguments import Arguments
from incident_env.errors import InputError
from incident_env.evaluation.agents import AgentSpec, find_agent
from incident_env.evaluation.costs.budget import require_prices
from incident_env.evaluation.costs.prices import Price, Prices, listed_prices
from incident_env.evaluation.plan import Plan
from incident_env.evaluation.programs.spec import ProgramSpec, find_program
from incident_env.evaluation.runs import Run
from incident_env.knowledge.folders import Knowledge, open_knowledge
from incident_env.llm.settings import ModelSettings

_DEFAULT_EPISODES = 10
_MAX_PRICE_USD = 1_000_000
_PYTHON_WORDS = {"True": True, "False": False, "None": None}


def episodes(
    arguments: Arguments, suite: str | None, count: int | None, first_seed: int | None
) -> tuple[Arguments, Plan]:
    """The jobs of a suite or a task, and the arguments to play them with."""
    catalog = open_catalog(arguments.catalog)
    if (suite is None) != ("task_id" in arguments.model_fields_set):
        raise InputError("give either --suite NAME or --task ID, such as --suite classic")
    if suite is None:
        count = _DEFAULT_EPISODES if count is None else count
        arguments = _with_their_interface(arguments, [arguments.task_id])
        return arguments, Plan.of_task(catalog.task(arguments.task_id).id, count, first_seed or 0)
    _refuse({"--episodes": count, "--seed": first_seed}, "goes with --task: a suite fixes its own episodes")
    found = catalog.suite(suite)
    if "split" not in arguments.model_fields_set:
        arguments = arguments.model_copy(update={"split": found.split})
    return _with_their_interface(arguments, found.tasks), Plan.of_suite(found.episodes())


def _with_their_interface(arguments: Arguments, task_ids: Iterable[str]) -> Arguments:
    """Raw tasks imply the shell, so their run is the same one whether or not it was asked for."""
    catalog = open_catalog(arguments.catalog)
    raw = all(catalog.task(name).raw for name in task_ids)
    return arguments.model_copy(update={"interface": "shell"}) if raw else arguments


def agent(name: str | None, settings: ModelSettings | None, time_limit_s: float | None) -> AgentSpec:
    _refuse({"--time-limit": time_limit_s}, "needs --command")
    if name is None:
        name = "llm" if settings else "runbook"
    if name.strip().lower() == "llm" and not settings:
        raise InputError("the agent 'llm' needs --model")
    return find_agent(name, settings)


def program(
    command: str, time_limit_s: float | None, converter: ModelSettings | None, unusable: dict[str, object]
) -> AgentSpec:
    from incident_env.llm.endpoints import endpoints
    from incident_env.server.loopback import staged

    _refuse(unusable, "does not go with --command, which runs a program on this machine, at its own cost")
    found = find_program(command, time_limit_s, converter, staged)
    if converter:
        endpoints(converter)  # a missing key would otherwise be found out only after an episode
    return found


def knowledge(
    player: AgentSpec,
    arguments: Arguments,
    folders: list[str] | None,
    values: list[Path] | None,
    notes: Path | None,
    freeze: bool,
) -> Knowledge | None:
    given = bool(folders or values)
    if isinstance(player, ProgramSpec):
        _refuse({"--knowledge": folders, "--values": values}, "does not go with --command")
    else:
        player.check_knowledge(given)
    if not given:
        _refuse({"--notes": notes, "--freeze": freeze or None}, "needs --knowledge")
        return None
    return open_knowledge(folders or (), values or (), notes, frozen=freeze or arguments.split == "test")


def prices(run: Run, stated: list[str] | None, max_cost_usd: float | None, dry_run: bool) -> Prices:
    """litellm's list is read only where it is needed, since that takes seconds."""
    if not run.models:
        _refuse({"--price": stated, "--max-cost": max_cost_usd}, "needs --model or --judge")
    if max_cost_usd is not None and not 0 < max_cost_usd < math.inf:
        raise InputError("--max-cost must be a number of US dollars above 0")
    given = dict(stated_price(text, run.models) for text in stated or [])
    found = Prices(given, listed_prices(run.models) if max_cost_usd or dry_run else {})
    if max_cost_usd:
        require_prices(run.models, found)
    return found


@dataclass(frozen=True)
class ModelFlags:
    model: str | None
    api_base: str | None
    mode: str | None
    prompt: str | None
    model_args: list[str] | None
    fallback: str | None
    fallback_api_base: str | None
    judge: str | None
    judge_api_base: str | None
    timeout_s: float | None
    attempts: int | None
    rpm: float | None

    def player(self) -> ModelSettings | None:
        if self.model is not None:
            return self._settings(
                model=self.model,
                api_base=self.api_base,
                mode=self.mode,
                prompt=self.prompt,
                model_args=dict(map(sampling_setting, self.model_args or [])),
                fallback=self.fallback,
                fallback_api_base=self.fallback_api_base or self._shared_api_base(self.fallback),
            )
        idle: dict[str, object] = {
            "--mode": self.mode,
            "--prompt": self.prompt,
            "--model-arg": self.model_args,
        }
        idle |= {"--fallback": self.fallback, "--fallback-api-base": self.fallback_api_base}
        if self.judge is None:
            idle |= {"--api-base": self.api_base, "--timeout": self.timeout_s}
            idle |= {"--attempts": self.attempts, "--rpm": self.rpm}
        _refuse(idle, "needs --model")
        return None

    def judging(self) -> ModelSettings | None:
        if self.judge is None:
            _refuse({"--judge-api-base": self.judge_api_base}, "needs --judge")
            return None
        api_base = self.judge_api_base or self._shared_api_base(self.judge)
        return self._settings(model=self.judge, api_base=api_base)

    def _settings(self, **own: object) -> ModelSettings:
        """The limits on requests hold for the player and the judge alike."""
        return ModelSettings.parse(**own, timeout_s=self.timeout_s, attempts=self.attempts, rpm=self.rpm)

    def _shared_api_base(self, other: str | None) -> str | None:
        """--api-base serves a second model of the same provider. Another provider's key must not go there."""
        shares = other is not None and (self.model is None or _provider(self.model) == _provider(other))
        return self.api_base if shares else None


def _provider(model: str) -> str:
    return model.strip().partition("/")[0] if "/" in model else ""


def sampling_setting(pair: str) -> tuple[str, object]:
    """The value is JSON if it can be read as such, and otherwise text."""
    key, equals, value = (part.strip() for part in pair.partition("="))
    if not key or not equals or not value:
        raise InputError("--model-arg takes KEY=VALUE, such as temperature=0.2")
    for read in (_PYTHON_WORDS.__getitem__, json.loads, float):
        try:
            return key, read(value)
        except (KeyError, ValueError, RecursionError):
            continue
    return key, value


def stated_price(text: str, models: list[str]) -> tuple[str, Price]:
    """With no model named, it is the price of the first."""
    model, _, figures = (part.strip() for part in text.rpartition("="))
    if model and model not in models:
        raise InputError(f"--price names '{model}', which is not the --model, the --fallback or the --judge")
    try:
        usd = [float(figure.strip().removeprefix("$")) for figure in figures.split(",")]
    except ValueError:
        usd = []
    if len(usd) != 2 or not all(0 <= figure <= _MAX_PRICE_USD for figure in usd):
        raise InputError("--price takes [MODEL=]IN,OUT in US dollars for a million tokens, such as 0.15,0.60")
    return model or models[0], Price(*usd)


def _refuse(given: dict[str, object], reason: str) -> None:
    for flag, value in given.items():
        if value is not None:
            raise InputError(f"{flag} {reason}")
