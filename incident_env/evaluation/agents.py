"""Finding the agent that a user names, and saying what went wrong inside it."""

import functools
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from incident_env.catalog.loader import runbook_pages
from incident_env.episode.agent import Agent
from incident_env.errors import InputError, unknown_name
from incident_env.evaluation.sources import source_hash
from incident_env.llm.asides import Handbook
from incident_env.llm.settings import ModelSettings

_GROUP = "incident_env.agents"
_KNOWLEDGE = "knowledge"  # the parameter by which an agent asks for it
_PAGES = "runbook_pages"  # likewise
_MAX_MESSAGE_CHARS = 300


class AgentFailure(Exception):
    """The agent's own code raised, or its program crashed. That is a bug to fix, not a score."""


@dataclass(frozen=True)
class AgentSpec:
    """How to make an agent anew, in this process or another."""

    label: str  # what records call it
    name: str  # registered, or module:Class
    settings: ModelSettings | None = None  # the one argument of an agent that asks a model

    @property
    def fallback_label(self) -> str | None:
        """What records call it when the fallback answered a step."""
        return f"{self.label}+{self.settings.fallback}" if self.settings and self.settings.fallback else None

    def found_again(self) -> "AgentSpec":
        """As another process finds it, whose files may differ."""
        return find_agent(self.name, self.settings)

    def make(self, handbook: Handbook | None = None, catalog: Path | None = None) -> Agent:
        """An agent is given a catalogue's pages and never its folder, where tasks state their causes."""
        factory = _load(self.name)
        asked: dict[str, object] = {_KNOWLEDGE: handbook} if handbook else {}
        if _PAGES in _parameters(self.name):
            asked[_PAGES] = runbook_pages(catalog)
        return factory(self.settings, **asked) if self.settings else factory(**asked)

    def check_knowledge(self, given: bool) -> None:
        parameter = _parameters(self.name).get(_KNOWLEDGE)
        if given and not parameter:
            raise InputError(
                f"the agent '{self.name}' takes no knowledge: "
                f"give --model, or a class whose __init__ has the parameter '{_KNOWLEDGE}'"
            )
        if not given and parameter and parameter.default is parameter.empty:
            raise InputError(f"the agent '{self.name}' needs --knowledge")

    def identity(self) -> dict[str, object]:
        """All about the agent that decides results."""
        return {
            "label": self.label,
            "source": source_hash(_reference(self.name).partition(":")[0]),
            "settings": self.settings.identity() if self.settings else None,
        }


def find_agent(name: str, settings: ModelSettings | None = None) -> AgentSpec:
    """The agent registered as `name`, or the one that `name` gives as module:Class."""
    name = name.strip() if ":" in name else name.strip().lower()
    signature = inspect.signature(_load(name))
    asked = {each: None for each in (_KNOWLEDGE, _PAGES) if each in signature.parameters}
    try:
        signature.bind(*([settings] if settings else []), **asked)
    except TypeError as error:
        needs = "take the model's settings as its one argument" if settings else "need no arguments"
        raise InputError(f"the agent '{name}' must {needs}: {error}") from None
    if settings is None:
        return AgentSpec(name, name)
    return AgentSpec(settings.model if name == "llm" else f"{name}({settings.model})", name, settings)


def describe_failure(error: BaseException) -> str:
    """An exception in one line, with the last place in the user's own code that it passed through."""
    what = f"{type(error).__name__}: {error}".removesuffix(": ")[:_MAX_MESSAGE_CHARS]
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    return f"{what} ({frames[-1].filename}, line {frames[-1].lineno})" if frames else what


def _is_users(filename: str) -> bool:
    elsewhere = ("<", str(Path(__file__).parents[1]), str(Path(inspect.__file__).parent))
    return not filename.startswith(elsewhere) and "site-packages" not in filename


def _reference(name: str) -> str:
    if ":" in name:
        return name
    entries = metadata.entry_points(group=_GROUP)
    if name not in entries.names:
        raise InputError(f"{unknown_name('agent', name, sorted(entries.names))} (your own is module:Class)")
    return entries[name].value


@functools.cache
def _parameters(name: str) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(_load(name)).parameters


@functools.cache
def _load(name: str) -> Callable[..., Agent]:
    reference = _reference(name)
    module_name, _, attribute = reference.partition(":")
    if module_name.endswith(".py") or not all(
        part.isidentifier() for part in [*module_name.split("."), *attribute.split(".")]
    ):
        raise InputError(f"'{reference}' is not module:Class, such as my_agent:MyAgent for ./my_agent.py")
    if name == reference and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found: object = functools.reduce(getattr, attribute.split("."), importlib.import_module(module_name))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load the agent '{reference}': {describe_failure(error)}") from error
    if not callable(found) or (isinstance(found, type) and not hasattr(found, "act")):
        raise InputError(f"'{reference}' is not an agent: a class with a method act(observation)")
    return found
